package web

import (
	"net/http"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/tuner"
)

// allRowsKey names the set of all of a run's rows, in which any label can be corrected.
const allRowsKey = "all"

// addAllRows adds a set of the rows of a run whose input holds the request's search, in the order of their files, with no answers.
func (s *server) addAllRows(r *http.Request, v *runView) error {
	log, err := s.RunLog(r.Context())
	if err != nil {
		return err
	}
	split, err := log.Rows(r.Context(), v.ID)
	search := strings.ToLower(strings.TrimSpace(r.URL.Query().Get("search")))
	var rows []scoredRow
	add := func(part []dataset.Row, origin runlog.Origin) {
		for _, row := range part {
			if slices.ContainsFunc(inputLines(row.Input), func(l cellLine) bool { return strings.Contains(strings.ToLower(l.Text), search) }) {
				rows = append(rows, scoredRow{Outcome: &tuner.Outcome{Row: row}, Origin: origin})
			}
		}
	}
	add(slices.Concat(split.Learn, split.Extra), runlog.Origin{ScoredOn: onLearn, File: v.Source})
	add(split.Validation, runlog.Origin{ScoredOn: catalog.OnValidation, File: v.Source})
	searched := len(rows)
	if add(split.Test, runlog.Origin{ScoredOn: catalog.OnTest, File: v.Origins.Test.File}); !v.TwoFiles() {
		searched = len(rows)
	}
	for _, file := range [][]scoredRow{rows[:searched], rows[searched:]} {
		slices.SortStableFunc(file, func(a, b scoredRow) int { return a.Row.Line - b.Row.Line })
	}
	v.addSet(allRowsKey, "Every row of the run", rows)
	return err
}
