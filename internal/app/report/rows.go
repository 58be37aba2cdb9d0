package report

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/text/say"
)

// File names the file of some of a run's rows: without its folder, if that tells it from the run's other file.
func File(t runlog.Tuning, o runlog.Origin) string {
	if o.File == "" || t.TwoFiles() && filepath.Base(t.Origins.Test.File) == filepath.Base(t.Source) {
		return o.File
	}
	return filepath.Base(o.File)
}

// Origin says which of a run's rows a number of them are, as in "7 test rows of tickets.csv".
func Origin(t runlog.Tuning, o runlog.Origin, rows int) string {
	return strings.TrimSuffix(say.Count(rows, o.ScoredOn+" row")+" of "+File(t, o), " of ")
}

// Answers says which rows a list holds, and whose answers. Each of the rows has its origin in the list.
func Answers(t runlog.Tuning, origins []runlog.Origin) string {
	var sentences []string
	add := func(origin runlog.Origin, format string, step runlog.Step) {
		if rows := len(origins) - len(slices.DeleteFunc(slices.Clone(origins), func(o runlog.Origin) bool { return o == origin })); rows > 0 {
			sentences = append(sentences, fmt.Sprintf(format, Origin(t, origin, rows), ref(t, step.Version)))
		}
	}
	if t.Tested() {
		add(t.ResultOrigin(), "%s, as %s answers.", t.Best())
	}
	if len(t.WrongInSearch()) > 0 {
		add(t.SearchOrigin(), "%s, each as %s answered when it was fitted without that row. The saved version is fitted on these rows too, and may get them right.", t.BestScored())
	} else {
		add(t.SearchOrigin(), "%s, as %s answers.", t.Best())
	}
	return strings.Join(sentences, " ")
}
