package measure

import "testing"

type constant struct{}

func (constant) Evaluate([]Outcome) Metrics { return Metrics{"score": 0} }

func TestOnlyRowsThatTurnRightOrWrongAreFixedOrBroken(t *testing.T) {
	right, poor, better := Outcome{Score: 1}, Outcome{Score: 0.2, Mistake: "low"}, Outcome{Score: 0.5, Mistake: "low"}
	before := []Outcome{poor, poor, poor, right, right, better, {Unscored: true}}
	after := []Outcome{right, better, better, poor, {Score: 0.9}, poor, right}
	if c := (Objective{Task: constant{}, Name: "score"}).Pair(before, after).Compare(); c.Higher != 3 || c.Fixed != 1 || c.Lower != 3 || c.Broken != 1 {
		t.Errorf("%+v", c)
	}
}
