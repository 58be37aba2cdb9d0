package dataset_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/prompttune/prompttune/dataset"
)

func TestGradesAndTheirColumns(t *testing.T) {
	for _, c := range []struct {
		file, want string
		opts       dataset.Options
	}{
		{"id,question,answer,Human Score,Reviewer comment\n7,What is it?,It is a cat.,4/5,Nearly all there\n9,Who was it?,No idea at all.,1/5,", "[question answer] [1 2 3 4] 4 Nearly all there", dataset.Options{}},
		{"comment;stars\nA fine hotel;4,5\nNever again, sadly;1", "[content] [1 4.5] 4.5 ", dataset.Options{}},
		{"first,second,quality\nA man sings.,A man is singing.,Good\nA dog runs.,The sky is blue.,poor", "[first second] [poor Good] Good ", dataset.Options{}},
		{"text,grade\nA man sings.,gold\nA dog runs.,tin\nIt rains a lot.,?", "[content] [tin gold] gold ", dataset.Options{Classes: []string{"tin", "gold"}}},
		{"text,grade\nA man sings.,1 - Excellent\nA dog runs.,3 (poor)\nIt rains a lot.,1", "[content] [1 - Excellent 2 3 (poor)] 1 - Excellent ", dataset.Options{}},
		{"text,grade\nA man sings.,gold\nA dog runs.,tin", "list them with --classes", dataset.Options{}},
		{"text,grade\nA man sings.,4\nA dog runs.,2\nIt rains.,N/A", `line 4: the grade "N/A" is no number`, dataset.Options{}},
		{"text,grade\nA man sings.,4/5\nA dog runs.,2/10", "put all on one scale", dataset.Options{}},
		{"text,grade\nA man sings.,4\nA dog runs.,4.0", "at least two different grades", dataset.Options{}},
	} {
		c.opts.Task = dataset.Graded
		set, err := dataset.Read(strings.NewReader(c.file), "a.csv", c.opts)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprintf("%v %v %s %s", set.Inputs, set.Labels, set.Rows()[0].Want[dataset.Answer], set.Rows()[0].Comment)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%q: got %q, want %q", c.file, got, c.want)
		}
	}
}

func TestLabelsThatLookLikeGradesStayClasses(t *testing.T) {
	set, err := dataset.Read(strings.NewReader("text,label\nA man sings.,1\nA dog runs.,2\nIt rains a lot.,5"), "a.csv", dataset.Options{})
	if err != nil || set.Task != dataset.Multiclass || !strings.Contains(strings.Join(set.Warnings, " "), "--task graded") {
		t.Errorf("got %+v, %v", set, err)
	}
}
