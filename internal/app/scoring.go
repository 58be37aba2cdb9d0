package app

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"
	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app/scorerspec"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/scorer"
)

// Scoring says how free text is rated. A run stores it.
type Scoring struct {
	Scorers       []string      `json:"scorers,omitempty"`
	PassThreshold float64       `json:"pass_threshold"`
	Criteria      string        `json:"criteria,omitempty"`
	JudgeModel    string        `json:"judge_model,omitempty"`
	JudgeMode     string        `json:"judge_mode,omitempty"`
	JudgeTemplate string        `json:"judge_template,omitempty"`
	JudgeServer   Endpoint      `json:"judge_server,omitzero"`
	Timeout       time.Duration `json:"timeout,omitempty"`
	// Dir is where a command was first started.
	Dir string `json:"dir,omitempty"`
	// JudgeTest is set once a run has tested its judge.
	JudgeTest *JudgeTest `json:"judge_test,omitempty"`
}

// DefaultScoring leaves the choice of a scorer to the data.
var DefaultScoring = Scoring{PassThreshold: 0.7, Timeout: 2 * time.Minute}

// given reports whether the user chose a scorer or set up a judge.
func (s Scoring) given() bool { return len(s.Scorers) > 0 || s.wantsJudge() }

func (s Scoring) wantsJudge() bool {
	return cmp.Or(s.Criteria, s.JudgeModel, s.JudgeMode, s.JudgeTemplate) != ""
}

// checkTask refuses a scorer that would be ignored.
func (s Scoring) checkTask(task string) error {
	if s.given() && task != dataset.Judged {
		return invalidf("--scorer, --criteria and the judge's flags rate free text, but the task is %s: leave them out", task)
	}
	return nil
}

// specs checks the settings, fills in the default scorer, and returns the scorers.
func (s *Scoring) specs(references bool) ([]scorerspec.Spec, error) {
	switch {
	case !(s.PassThreshold > 0 && s.PassThreshold <= 1):
		return nil, invalidf("--pass-threshold must be above 0 and at most 1, such as 0.7 for a rating of 7 in 10")
	case s.Timeout <= 0:
		return nil, invalidf("--scorer-timeout must be a time above zero, such as 90s")
	case len(s.Scorers) > 0:
	case s.wantsJudge():
		s.Scorers = []string{scorerspec.Judge}
	case references:
		s.Scorers = []string{scorerspec.TokenF1}
	default:
		return nil, invalidf("with no reference answers, say what a good answer is with --criteria, or choose a --scorer")
	}
	specs, err := scorerspec.Parse(s.Scorers)
	if i := slices.IndexFunc(specs, scorerspec.Spec.NeedsReference); i >= 0 && !references {
		return nil, invalidf("the scorer %s compares with reference answers, and there are none: give them with --reference-column (for refine, --reference), or choose another --scorer", specs[i].Name)
	}
	return specs, err
}

// A namedScorer is a scorer with its description, and its judge if it has one.
type namedScorer struct {
	scorer    scorer.Scorer
	name      string
	judge     *scorer.Judge
	judgeInfo llm.Info
}

// newScorer completes s, finds the judge's model (by default the one named), and starts any commands.
func (r *resources) newScorer(ctx context.Context, s *Scoring, server Server, model string, references bool) (n namedScorer, err error) {
	specs, err := s.specs(references)
	if err != nil {
		return n, err
	}
	var parts []scorer.Part
	var names []string
	for _, spec := range specs {
		name := spec.String()
		switch spec.Name {
		case scorerspec.Judge:
			n.judge, n.judgeInfo, err = r.newJudge(ctx, *s, server, cmp.Or(s.JudgeModel, model))
			spec.Scorer, name = n.judge, fmt.Sprintf("%s (%s: %s)", name, n.judgeInfo.Name, excerpt(cmp.Or(s.Criteria, s.JudgeTemplate), 80))
		case scorerspec.Command:
			s.Dir = cmp.Or(s.Dir, r.Dir)
			spec.Scorer, err = r.startCommand(spec, *s)
		}
		if err != nil {
			return n, err
		}
		parts, names = append(parts, scorer.Part{Scorer: spec.Scorer, Weight: spec.Weight}), append(names, name)
	}
	if s.wantsJudge() && n.judge == nil {
		r.warnf("no judge will check the criteria, because --scorer does not name one; to have one too, add --scorer judge")
	}
	n.scorer, n.name = scorer.Weighted(parts...), strings.Join(names, " + ")
	return n, nil
}

func (r *resources) newJudge(ctx context.Context, s Scoring, server Server, name string) (*scorer.Judge, llm.Info, error) {
	if strings.TrimSpace(s.Criteria) == "" && s.JudgeTemplate == "" {
		return nil, llm.Info{}, invalidf("the judge needs --criteria that say what a good answer is")
	}
	model, err := r.connect(ctx, server.forRole(RoleJudge, s.JudgeServer), name)
	if err != nil {
		return nil, llm.Info{}, err
	}
	judge, err := scorer.NewJudge(model, scorer.JudgeOptions{
		Criteria: s.Criteria, Template: s.JudgeTemplate, Mode: scorer.Mode(s.JudgeMode), ContextSize: server.ContextSize,
	})
	return judge, model.Info, err
}

func (r *resources) startCommand(spec scorerspec.Spec, s Scoring) (scorer.Scorer, error) {
	command, err := scorer.StartCommand(spec.Argv, scorer.CommandOptions{Dir: s.Dir, Timeout: s.Timeout})
	if err != nil {
		return nil, err
	}
	r.opened = append(r.opened, command)
	return scorer.Func(func(ctx context.Context, c scorer.Case) (scorer.Result, error) {
		if r.session != nil {
			return r.session.Scorer(spec.Argument, command).Score(ctx, c)
		}
		return command.Score(ctx, c)
	}), nil
}

// noteOtherScorer says so if a version was tuned for another scorer than the one named.
func (a App) noteOtherScorer(v catalog.Version, name string) {
	if tuned := v.Score(); tuned != nil && tuned.Scorer != "" && name != "" && tuned.Scorer != name {
		a.notef("note: %s was tuned for %s, and is now scored by %s", v.ID().Ref(), tuned.Scorer, name)
	}
}

// excerpt returns the start of a text, on one line.
func excerpt(text string, width int) string {
	return runewidth.Truncate(strings.Join(strings.Fields(text), " "), width, "…")
}
