package dataset_test

import (
	"fmt"
	"log"

	"github.com/go-gota/gota/dataframe"
	"github.com/prompttune/prompttune/dataset"
)

func Example() {
	set, err := dataset.Load("testdata/semicolon-1252.csv", dataset.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(set.Task, set.Counts)
	fmt.Println(set.Rows()[1].Input["content"])

	split, warnings, err := set.Split(dataset.SplitOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(split.Learn), len(split.Validation), len(split.Test))
	for _, warning := range warnings {
		fmt.Println(warning)
	}
	// Output:
	// classification map[billing:3 bug:3]
	// The café invoice shows the wrong total
	// 6 0 0
	// a class with fewer than 5 rows is too small to learn and to test: "billing" has 3, "bug" has 3
	// with fewer than 40 rows nothing is held out, so a gain cannot be measured: add rows, or give --test a file
}

func ExampleFromFrame() {
	df := dataframe.LoadRecords([][]string{
		{"text", "depot"},
		{"Parcel for Ontario", "NA"},
		{"Parcel for Bond Street", "007"},
	}, dataframe.DetectTypes(false), dataframe.NaNValues(nil))
	set, err := dataset.FromFrame(df, dataset.Options{LabelColumn: "depot"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(set.Labels)
	// Output: [007 NA]
}
