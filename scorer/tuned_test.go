package scorer_test

import (
	"testing"

	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/scorer"
)

func TestTheWordsOfAScaleSayWhichEndIsBest(t *testing.T) {
	for _, c := range []struct{ first, last, option, best string }{
		{"1 - Excellent", "5 - Terrible", "", "1 - Excellent"},
		{"1 - Terrible", "5 - Excellent", "", "5 - Excellent"},
		{"1", "5", "", "5"},
		{"1 - Gold", "5 - Tin", "1", "1 - Gold"},
	} {
		p := prompt.Prompt{Text: "Grade.", Graded: true, Labels: []prompt.Label{{Name: c.first}, {Name: c.last}}}
		judge, err := scorer.NewTuned(p, nil, scorer.TunedOptions{Best: c.option})
		if err != nil {
			t.Fatal(err)
		}
		if _, best := judge.Ends(); best != c.best {
			t.Errorf("%+v: the best is %q", c, best)
		}
	}
}
