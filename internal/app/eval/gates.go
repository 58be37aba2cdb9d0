package eval

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/stats"
	"github.com/prompttune/prompttune/internal/text/grade"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/tuner"
)

// Gates are what an evaluation must meet, beside not being worse than its rival.
type Gates struct {
	// Min holds floors for the evaluation's own metric.
	Min     []float64
	Metrics []Gate
	// MaxDrop is how far the score may lie under the rival's, whatever the verdict.
	MaxDrop *float64
}

// A Gate bounds one metric.
type Gate struct {
	Metric, Operator string
	Bound            float64
}

func (g Gate) String() string { return fmt.Sprintf("%s%s%g", g.Metric, g.Operator, g.Bound) }

// A metric may be named after a label, which can hold any character, so the last operator counts.
var gatePattern = regexp.MustCompile(`^\s*(\S.*?)\s*([<>]=?)\s*([0-9.]+)\s*$`)

// ParseGate reads "METRIC>=N", or the same with >, <= or <.
func ParseGate(text string) (Gate, error) {
	if match := gatePattern.FindStringSubmatch(text); match != nil {
		if bound, err := strconv.ParseFloat(match[3], 64); err == nil && (bound <= 1 || match[1] == grade.MeanError) {
			return Gate{match[1], match[2], bound}, nil
		}
	}
	return Gate{}, errors.New("write a metric and a number from 0 to 1, in quotes so that the shell leaves the > alone, as in 'accuracy>=0.9'")
}

func (g Gate) holds(value float64) bool {
	margin := value - g.Bound
	if g.Operator[0] == '<' {
		margin = -margin
	}
	return margin > stats.Tiny || margin >= -stats.Tiny && strings.HasSuffix(g.Operator, "=")
}

func (g Gates) check() error {
	outOfRange := func(x float64) bool { return !(x >= 0 && x <= 1) }
	switch {
	case slices.ContainsFunc(g.Min, outOfRange):
		return app.Invalidf("--min must be from 0 to 1, such as 0.8 for 80%%")
	case g.MaxDrop != nil && outOfRange(*g.MaxDrop):
		return app.Invalidf("--max-drop must be from 0 to 1, such as 0.02 for two points")
	}
	return nil
}

// checkMetrics refuses a gate on a metric that the task lacks, before any row is paid for.
func (g Gates) checkMetrics(task tuner.Task, rows []dataset.Row) error {
	if len(g.Metrics) == 0 {
		return nil
	}
	unanswered := make([]tuner.Outcome, len(rows))
	for i, row := range rows {
		unanswered[i].Row = row
	}
	known := task.Evaluate(unanswered)
	known["coverage"], known["covered_error"], known["calibration_error"] = 0, 0, 0 // of any version that gives a confidence
	for _, gate := range g.Metrics {
		if _, ok := known[gate.Metric]; !ok {
			return app.Invalidf("--gate %s: this task has no metric %q, only %.400s", gate, gate.Metric, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
		}
	}
	return nil
}

// A GateResult is how one model did at one gate.
type GateResult struct {
	Gate    string `json:"gate"`
	Model   string `json:"model"`
	Passed  bool   `json:"passed"`
	Finding string `json:"finding"`
}

// apply holds each evaluation to every gate. It also returns the findings of those that failed.
func (g Gates) apply(evaluations []Evaluation, metric string) (results []GateResult, failed []string) {
	results, failed = []GateResult{}, []string{}
	for _, e := range evaluations {
		judged := g.judge(e, metric)
		if e.Unseen != nil { // a version must not pass by the rows that it has learned
			for i, strict := range g.judge(*e.Unseen, metric) {
				if judged[i].Passed && !strict.Passed {
					judged[i].Passed, judged[i].Finding = false, fmt.Sprintf("on the %s not used in tuning, %s", say.Count(e.Unseen.Rows, "row"), strict.Finding)
				}
			}
		}
		for _, result := range judged {
			if results = append(results, result); !result.Passed {
				failed = append(failed, result.Finding)
			}
		}
	}
	return results, failed
}

func (g Gates) judge(e Evaluation, metric string) (results []GateResult) {
	add := func(gate string, passed bool, format string, args ...any) {
		results = append(results, GateResult{gate, e.Model, passed, e.Ref() + " on " + e.Model + " " + fmt.Sprintf(format, args...)})
	}
	not := func(negated bool) string { return map[bool]string{true: "not "}[negated] }
	for _, least := range g.Min {
		gate, passed := fmt.Sprintf("--min %g", least), e.Score >= least-stats.Tiny
		add(gate, passed, "has %s %.4g, %sunder %s", metric, e.Score, not(passed), gate)
	}
	for _, gate := range g.Metrics {
		if value, measured := e.Metrics[gate.Metric]; measured {
			add(gate.String(), gate.holds(value), "has %s %.4g, so %s is %smet", gate.Metric, value, gate, not(!gate.holds(value)))
		} else {
			add(gate.String(), false, "has no %s on these rows, so %s is not met", gate.Metric, gate)
		}
	}
	if e.Against == nil {
		return results
	}
	rival := e.Against.Ref()
	if e.Against.Model != e.Model {
		rival += " on " + e.Against.Model
	}
	if e.Against.Verdict == tuner.Worse {
		add("--against", false, "is worse than %s", rival)
	} else {
		add("--against", true, "is not worse than %s by more than chance", rival)
	}
	if g.MaxDrop != nil {
		gate, passed := fmt.Sprintf("--max-drop %g", *g.MaxDrop), grade.Merit(metric, e.Against.Score-e.Score) <= *g.MaxDrop+stats.Tiny
		add(gate, passed, "has %s %.4g where %s has %.4g, %sbeyond %s", metric, e.Score, rival, e.Against.Score, not(passed), gate)
	}
	return results
}
