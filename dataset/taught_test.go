package dataset_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/text/toolspec"
)

func TestATeachersAnswersFillOnlyTheGaps(t *testing.T) {
	tools, _ := toolspec.Read(listedTools)
	const clock = `[{"name":"clock","arguments":{}}]`
	for name, c := range map[string]struct {
		text, answer string
		opts         dataset.Options
		want         map[string]string
	}{
		"gap.csv":       {text: "text,team\nit broke,bug\npay me,\n", answer: "billing", opts: dataset.Options{Classes: []string{"bug", "billing"}}},
		"no-column.csv": {text: "text,plan\n,gold\npay me,free\n", answer: "billing"},
		"gap.jsonl":     {text: `{"text":"it broke","label":"bug"}` + "\n\n" + `{"text":"pay me"}`, answer: "billing"},
		"chat.jsonl":    {text: "\n\n" + `{"messages":[{"role":"user","content":"pay me"}]}`, answer: "billing"},
		"several.csv":   {text: "text,labels\nit broke,bug|ui\npay me,\n", answer: `[]`, opts: dataset.Options{Task: dataset.Multilabel}},
		"calls.csv":     {text: "text,id\n,1\npay me,2\n", answer: clock, opts: dataset.Options{Tools: tools}},
		"fields.csv": {
			text: "text,city,day\nRome on Monday,Rome,Monday\npay me,,\n", answer: `{"city":"Oslo","day":null}`,
			opts: dataset.Options{Fields: []string{"city", "day"}}, want: map[string]string{"city": "Oslo", "day": ""},
		},
	} {
		file := io.NewSectionReader(strings.NewReader(c.text), 0, int64(len(c.text)))
		gaps, err := dataset.FindGaps(file, name, c.opts)
		if err != nil || len(gaps.Rows) != 1 || gaps.Rows[0].Input["content"] != "pay me" {
			t.Errorf("%s: %+v, %v", name, gaps, err)
			continue
		}
		c.opts.Taught = &dataset.Taught{By: "big", Labels: c.answer == "billing", Rows: map[int]dataset.TaughtRow{3: {Answer: c.answer}}}
		set, err := dataset.Read(file, name, c.opts)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		if c.want == nil {
			c.want = map[string]string{dataset.Answer: c.answer}
		}
		equal(t, name, set.Rows()[set.Len()-1].Want, c.want)
		equal(t, name, set.ByModel(), map[string]int{"big": 1})
		equal(t, name, set.Len(), 1+gaps.Answered)
	}
}

func TestPeoplesRowsAreTheTestAndCorrectedOnesAreNot(t *testing.T) {
	text := "text,label,labelled_by_model\n"
	for i := range 100 {
		text += fmt.Sprintf("row %d,%s,%s\n", i, []string{"a", "b"}[i%2], []string{"", "corrected by a person", "big", "big", "big"}[i%5])
	}
	set, err := dataset.Read(strings.NewReader(text), "a.csv", dataset.Options{})
	if err != nil {
		t.Fatal(err)
	}
	split, _, _ := set.Split(dataset.SplitOptions{})
	equal(t, "sizes", []int{len(split.Test), len(split.Learn) + len(split.Validation)}, []int{20, 80})
	for _, row := range split.Test {
		equal(t, "a test row's place among five", (row.Line-2)%5, 0)
	}
}
