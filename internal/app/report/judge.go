package report

import (
	"fmt"
	"strings"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/text/grade"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/tuner"
)

// Judge says which version judged, how well it agrees with people, and what its scores mean.
func Judge(j runlog.Judge) string {
	text := fmt.Sprintf("The judge is %s on %s.", j.Ref(), j.Model)
	if a := j.Agreement; a == nil {
		text += " Its agreement with people has not been measured."
	} else {
		with := map[bool]string{false: "people", true: "the model that labelled its rows"}[a.ByModel]
		text += fmt.Sprintf(" Its agreement with %s is %s %s, on %s", with, a.Metric, say.Score(a.Score), Rows(catalog.Score{Rows: a.Rows, ScoredOn: a.ScoredOn}))
		if a.ScoredOn != catalog.OnTest {
			text += ", and likely lower on new ones"
		}
		if text += "."; a.Metric == "kappa" && a.Score < 0.4 {
			text += " That is weak: read some answers before you trust its scores."
		}
	}
	if j.Worst == "" {
		return text + fmt.Sprintf(" An answer scores 1 if it says %s, and else 0.", j.Best)
	}
	return text + fmt.Sprintf(" A score of 0 is its %s, and 1 is its %s.", j.Worst, j.Best)
}

// OnJudgesScale gives mean scores as the judge's own grades, or returns "" if those are no numbers.
func OnJudgesScale(j runlog.Judge, measures ...tuner.Measure) string {
	worst, _, isNumber := grade.Number(j.Worst)
	best, _, _ := grade.Number(j.Best)
	if !isNumber || !j.Alone {
		return ""
	}
	var grades []string
	for _, m := range measures {
		grades = append(grades, fmt.Sprintf("%.2f", worst+(best-worst)*m.Metrics["score"]))
	}
	if len(grades) > 1 {
		return "Its mean grade went from " + strings.Join(grades, " to ") + "."
	}
	return "Its mean grade is " + grades[0] + "."
}
