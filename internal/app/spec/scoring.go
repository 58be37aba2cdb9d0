package spec

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/spec/scorerspec"
)

// Scoring says how free text is rated.
type Scoring struct {
	Scorers       []string      `json:"scorers,omitempty"`
	PassThreshold float64       `json:"pass_threshold"`
	Criteria      string        `json:"criteria,omitempty"`
	JudgeMode     string        `json:"judge_mode,omitempty"`
	JudgeTemplate string        `json:"judge_template,omitempty"`
	Timeout       time.Duration `json:"timeout,omitempty"`
	// Judge is a stored version that rates the answers, and JudgeFor its model, once it has been found.
	// JudgeBest and JudgeInputs, each NAME=WHAT, are as in [scorer.TunedOptions].
	Judge       string   `json:"judge,omitempty"`
	JudgeFor    string   `json:"judge_for,omitempty"`
	JudgeBest   string   `json:"judge_best,omitempty"`
	JudgeInputs []string `json:"judge_inputs,omitempty"`
	// Dir is where a command was first started.
	Dir string `json:"dir,omitempty"`
}

// DefaultScoring leaves the choice of a scorer to the data.
var DefaultScoring = Scoring{PassThreshold: 0.7, Timeout: 2 * time.Minute}

// Given reports whether the user chose a scorer or set up a judge.
func (s Scoring) Given(m Models) bool { return len(s.Scorers) > 0 || s.WantsJudge(m) }

// WantsJudge reports whether any of a judge's settings is given.
func (s Scoring) WantsJudge(m Models) bool {
	return cmp.Or(s.Criteria, m.Judge.Name, s.JudgeMode, s.JudgeTemplate, s.Judge, s.JudgeBest) != "" || len(s.JudgeInputs) > 0
}

// Inherit takes over the scorers of a version's score, which may be nil, unless the user chose some.
// A judge or a command is never taken over: the catalog has only its name, and may be someone else's.
func (s *Scoring) Inherit(m Models, tuned *catalog.Score) {
	if tuned == nil || s.Given(m) {
		return
	}
	names := strings.Split(tuned.Scorer, scorerspec.Separator)
	specs, err := scorerspec.Parse(names)
	if err == nil && !slices.ContainsFunc(specs, func(named scorerspec.Spec) bool { return named.Scorer == nil }) {
		s.Scorers = names
	}
}

// CheckTask refuses a scorer that would be ignored.
func (s Scoring) CheckTask(m Models, task string) error {
	if s.Given(m) && task != dataset.Judged {
		return app.Invalidf("--scorer, --criteria and the judge's flags rate free text, but the task is %s: leave them out", task)
	}
	return nil
}

// Parse checks the settings, fills in the default scorer, and returns the scorers.
func (s *Scoring) Parse(m Models, references bool) ([]scorerspec.Spec, error) {
	switch {
	case !(s.PassThreshold > 0 && s.PassThreshold <= 1):
		return nil, app.Invalidf("--pass-threshold must be above 0 and at most 1, such as 0.7 for a rating of 7 in 10")
	case s.Timeout <= 0:
		return nil, app.Invalidf("--scorer-timeout must be a time above zero, such as 90s")
	case s.Judge != "" && s.JudgeMode+s.JudgeTemplate != "":
		return nil, app.Invalidf("--judge is a version with its own prompt and scale: leave out --judge-mode and --judge-prompt-file")
	case s.Judge == "" && (s.JudgeBest != "" || len(s.JudgeInputs) > 0):
		return nil, app.Invalidf("--judge-best and --judge-input need --judge, the version that rates the answers")
	case len(s.Scorers) > 0:
	case s.WantsJudge(m):
		s.Scorers = []string{scorerspec.Judge}
	case references:
		s.Scorers = []string{scorerspec.TokenF1}
	default:
		return nil, app.Invalidf("with no reference answers, say what a good answer is with --criteria, or choose a --scorer or a --judge")
	}
	specs, err := scorerspec.Parse(s.Scorers)
	if err == nil && s.Judge != "" && !slices.ContainsFunc(specs, func(named scorerspec.Spec) bool { return named.Name == scorerspec.Judge }) {
		s.Scorers = append(slices.Clip(s.Scorers), scorerspec.Judge)
		specs, err = scorerspec.Parse(s.Scorers)
	}
	if i := slices.IndexFunc(specs, scorerspec.Spec.NeedsReference); i >= 0 && !references {
		return nil, app.Invalidf("the scorer %s compares with reference answers, and there are none: give them with --reference-column (for refine, --reference), or choose another --scorer", specs[i].Name)
	}
	return specs, err
}
