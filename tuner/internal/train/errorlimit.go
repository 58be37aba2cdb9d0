package train

import (
	"fmt"
	"maps"
	"slices"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/evidence"
	"github.com/prompttune/prompttune/internal/stats"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/internal/lists"
)

// errorLimit finds the confidence from which answers keep within the error rate of the
// settings. Only rows that are a fair sample count. If there is none, it also returns a note that says what can be promised.
func (s *trainer) errorLimit(final map[string][]decision, all []dataset.Row) (limit *prompt.ErrorLimit, note string) {
	fair := slices.DeleteFunc(lists.Indexes(len(all)), func(row int) bool { return all[row].Chosen })
	confidence, wrong := slices.Repeat([]float64{1}, len(fair)), make([]bool, len(fair))
	for _, field := range slices.Sorted(maps.Keys(final)) {
		if final[field] == nil {
			continue
		}
		for row, v := range lists.Pick(final[field], fair) {
			if confidence[row] *= v.Confidence(); v.Unfamiliar || confidence[row] < evidence.EvenOdds { // unsure at any threshold
				confidence[row] = 0
			}
			wrong[row] = wrong[row] || !v.right
		}
	}
	rate := s.Settings.MaxError
	if left := rate - s.Settings.Unanswerable; left > 0 {
		if threshold, ok := stats.ErrorThreshold(confidence, wrong, left); ok {
			return &prompt.ErrorLimit{Rate: rate, MinConfidence: threshold}, ""
		}
	}
	if s.Settings.Unanswerable > 0 {
		return &prompt.ErrorLimit{Rate: rate, MinConfidence: never}, fmt.Sprintf("An error rate of at most %s cannot be promised, so every answer is marked unsure. "+
			"%.1f%% of the replies are in a form that no version can give, and count as errors. Allow a higher rate.", percent(rate), 100*s.Settings.Unanswerable)
	}
	counted := "Test rows and rows shown as examples do not count."
	if len(fair) < len(all) {
		counted = "Only rows that were picked at random count, and test rows and examples do not."
	}
	return &prompt.ErrorLimit{Rate: rate, MinConfidence: never}, fmt.Sprintf("%s So every answer is marked unsure. %s %s Allow a higher rate, or label more rows.",
		canPromise(confidence, wrong, rate), rowsNeeded(confidence, wrong, rate), counted)
}

func canPromise(confidence []float64, wrong []bool, asked float64) string {
	can := "nor can any rate up to 50%"
	if lowest, ok := stats.LowestPromise(confidence, wrong, asked); ok {
		can = percent(lowest) + " can"
	}
	return fmt.Sprintf("An error rate of at most %s cannot be promised from these rows; %s.", percent(asked), can)
}

func rowsNeeded(confidence []float64, wrong []bool, asked float64) string {
	least, here := stats.RowsToPromise(asked, 0), say.Number(len(confidence))
	switch rows, ok := stats.RowsForThreshold(confidence, wrong, asked); {
	case !ok && len(confidence) >= least:
		return fmt.Sprintf("%s takes at least %s with no mistake. Of the %s here, even the surest are wrong too often: check their labels, or try a larger model.", percent(asked), say.Count(least, "row"), here)
	case rows <= least:
		return fmt.Sprintf("%s takes at least %s with no mistake, and there are %s.", percent(asked), say.Count(least, "row"), here)
	default:
		return fmt.Sprintf("%s takes at least %s with no mistake, or about %s like the %s here.", percent(asked), say.Count(least, "row"), say.Count(rows, "row"), here)
	}
}

func percent(rate float64) string { return fmt.Sprintf("%.4g%%", 100*rate) }

// noteLimit replaces the note on an error limit that could not be promised. "" removes it.
func (s *trainer) noteLimit(note string) {
	s.Notes = slices.DeleteFunc(s.Notes, func(old string) bool { return old == s.limitNote })
	if s.limitNote = note; note != "" {
		s.Notes = append(s.Notes, note)
	}
}
