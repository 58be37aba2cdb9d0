package runlog

import (
	"cmp"
	"slices"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/tuner"
)

// An Origin says which of a run's rows some outcomes are of.
type Origin struct {
	// ScoredOn is "test", "validation" or "training".
	ScoredOn string `json:"scored_on"`
	// File is the one that the rows' lines count in, as it was named. It is "" if that is not known.
	File string `json:"file,omitempty"`
}

// Origins are stored as a run begins. Older runs have none.
type Origins struct{ Search, Test Origin }

func originsOf(run Run, start Start) Origins {
	o := Origins{Origin{catalog.OnValidation, run.Source}, Origin{catalog.OnTest, cmp.Or(start.TestSource, run.Source)}}
	if len(start.Rows.Validation) == 0 {
		o.Search.ScoredOn = catalog.OnTraining
	}
	return o
}

// Tested reports whether the run has scored test rows.
func (t Tuning) Tested() bool { return t.Result != nil && t.Result.ScoredOn == catalog.OnTest }

// SearchOrigin is that of [Tuning.Search].
func (t Tuning) SearchOrigin() Origin {
	if t.Result != nil && !t.Tested() {
		return Origin{t.Result.ScoredOn, t.Source}
	}
	return cmp.Or(t.Origins.Search, Origin{catalog.OnValidation, t.Source})
}

// ResultOrigin is that of the outcomes in [Tuning.Result].
func (t Tuning) ResultOrigin() Origin {
	if t.Tested() {
		return cmp.Or(t.Origins.Test, Origin{ScoredOn: catalog.OnTest})
	}
	return t.SearchOrigin()
}

// TwoFiles reports whether the test rows have a file of their own.
func (t Tuning) TwoFiles() bool { return t.Origins.Test.File != t.Origins.Search.File }

// A WrongRow is an outcome with a mistake.
type WrongRow struct {
	tuner.Outcome
	Origin
}

// WrongRows returns the rows that the best version, as it is stored, is known to get wrong:
// the most confident answers first, and else the lowest scores.
func (t Tuning) WrongRows() []WrongRow {
	var wrong []WrongRow
	if t.Tested() {
		wrong = mistakes(t.Result.Best.Outcomes, t.ResultOrigin())
	}
	if t.searchedAsStored() {
		wrong = append(wrong, mistakes(t.Search, t.SearchOrigin())...)
	}
	return surestFirst(wrong)
}

// WrongInSearch returns the other rows that were wrong in the search. The best version was
// fitted on them afterwards, and may get them right. They are where to look for wrong labels.
func (t Tuning) WrongInSearch() []WrongRow {
	if t.searchedAsStored() {
		return nil
	}
	return surestFirst(mistakes(t.Search, t.SearchOrigin()))
}

// searchedAsStored reports whether [Tuning.Search] holds the best version's own answers. It does
// not for a version that is fitted on rows, which the search scores by fits that leave each row out.
func (t Tuning) searchedAsStored() bool {
	best := t.Best()
	_, _, calibrated := best.Prompt.FittedOn()
	return best.Rows > 0 && !calibrated && len(best.Prompt.Stages) == 0 && best.Prompt.Retrieval == nil
}

func mistakes(outcomes []tuner.Outcome, origin Origin) (wrong []WrongRow) {
	for _, o := range outcomes {
		if o.Mistake != "" {
			wrong = append(wrong, WrongRow{o, origin})
		}
	}
	return wrong
}

func surestFirst(wrong []WrongRow) []WrongRow {
	confidence := func(o WrongRow) float64 { return *cmp.Or(o.Answer.Confidence, new(0.0)) }
	slices.SortStableFunc(wrong, func(a, b WrongRow) int {
		return cmp.Or(cmp.Compare(confidence(b), confidence(a)), cmp.Compare(a.Score, b.Score), cmp.Compare(a.Row.Line, b.Row.Line))
	})
	return wrong
}
