package report

import (
	"fmt"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/tuner"
)

// LabelledBy names the models that wrote the answers that some outcomes are scored against, or is "".
func LabelledBy(outcomes []tuner.Outcome) string {
	rows := make([]dataset.Row, len(outcomes))
	for i, o := range outcomes {
		rows[i] = o.Row
	}
	return dataset.LabelledBy(rows)
}

// MetricName returns what a metric is called on some outcomes: against a model's labels, it is agreement.
func MetricName(metric string, outcomes []tuner.Outcome) string {
	switch {
	case LabelledBy(outcomes) == "":
		return metric
	case metric == "accuracy":
		return "agreement"
	}
	return "agreement (" + metric + ")"
}

// Agreement says what a score on some outcomes means, if a model labelled them.
func Agreement(outcomes []tuner.Outcome) string {
	if by := LabelledBy(outcomes); by != "" {
		return "These rows were labelled by " + by + ", so the score says how often the answers agree with that model, and not how often they are right."
	}
	return ""
}

// teacherFinding sets the teacher's score beside the student's.
func teacherFinding(metric string, t runlog.TeacherScore) string {
	return fmt.Sprintf("On %s that people labelled, the teacher %s has %s %s, and the student %s.", say.Count(t.Rows, "test row"), t.Model, metric, say.Score(t.Score), say.Score(t.StudentScore))
}
