package eval

import (
	"testing"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/tuner"
)

func TestAGateAtItsBound(t *testing.T) {
	for text, want := range map[string]bool{
		"f1>=0.3": true, " f1 >= .3 ": true, "f1>0.3": false, "f1<=0.3": true, "f1<0.3": false, "f1>=0.31": false, "f1<1": true, "recall_>50K>0.2": true,
	} {
		tenth := 0.1
		if gate, err := ParseGate(text); err != nil || gate.holds(tenth+0.2) != want {
			t.Errorf("%q was read as %+v, %v", text, gate, err)
		}
	}
	for _, text := range []string{"", "f1", "f1=0.5", ">=0.5", "f1>=90", "f1>=0,5", "f1>=NaN", "f1>=-1", "f1>=0.5.1"} {
		if gate, err := ParseGate(text); err == nil {
			t.Errorf("%q was read as %+v", text, gate)
		}
	}
}

func TestAGateIsNotPassedByRowsThatWereLearned(t *testing.T) {
	scored := func(score float64, rows int) Evaluation {
		return Evaluation{Trial: Trial{ID: catalog.ID{Name: "t", Model: "m", Number: 2}, Measure: tuner.Measure{Score: score, Rows: rows}}}
	}
	e := scored(0.9, 100)
	e.Unseen = new(scored(0.67, 30))
	results, failed := Gates{Min: []float64{0.6, 0.8}}.apply([]Evaluation{e}, "accuracy")
	if want := "on the 30 rows not used in tuning, t@2 on m has accuracy 0.67, under --min 0.8"; !results[0].Passed || len(failed) != 1 || failed[0] != want {
		t.Errorf("got %+v", results)
	}
}
