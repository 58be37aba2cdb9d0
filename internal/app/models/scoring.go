package models

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/mattn/go-runewidth"
	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/internal/app/spec/scorerspec"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/scorer"
)

// A Scorer rates free text.
type Scorer struct {
	scorer.Scorer
	// Name describes it, and JudgeInfo its judge's model, if it has a judge.
	Name      string
	JudgeInfo llm.Info
	// Version is set if the judge is a stored version.
	Version *runlog.Judge
	judge   *scorer.Judge
	tuned   *scorer.Tuned
}

// NewScorer completes s, finds the judge's model (by default the one named), and starts any commands.
func (r *Session) NewScorer(ctx context.Context, s *spec.Scoring, model string, references bool) (n Scorer, err error) {
	specs, err := s.Parse(r.Models, references)
	if err != nil {
		return n, err
	}
	var parts []scorer.Part
	var names []string
	for _, named := range specs {
		name := named.String()
		switch {
		case named.Name == scorerspec.Judge && s.Judge != "":
			if err = r.useVersion(ctx, s, references, &n); err == nil {
				named.Scorer, name, n.Version.Alone = n.tuned, name+" "+s.Judge, len(specs) == 1
			}
		case named.Name == scorerspec.Judge:
			n.judge, n.JudgeInfo, err = r.newJudge(ctx, *s, cmp.Or(r.Models.Judge.Name, model))
			named.Scorer, name = n.judge, fmt.Sprintf("%s (%s: %s)", name, n.JudgeInfo.Name, Excerpt(cmp.Or(s.Criteria, s.JudgeTemplate), 80))
		case named.Name == scorerspec.Command:
			s.Dir = cmp.Or(s.Dir, r.Dir)
			named.Scorer, err = r.startCommand(named, *s)
		}
		if err != nil {
			return n, err
		}
		parts, names = append(parts, scorer.Part{Scorer: named.Scorer, Weight: named.Weight}), append(names, name)
	}
	if s.WantsJudge(r.Models) && n.judge == nil && n.tuned == nil {
		r.Warnf("no judge will check the criteria, because --scorer does not name one; to have one too, add --scorer judge")
	}
	n.Scorer, n.Name = scorer.Weighted(parts...), strings.Join(names, scorerspec.Separator)
	return n, nil
}

func (r *Session) newJudge(ctx context.Context, s spec.Scoring, name string) (*scorer.Judge, llm.Info, error) {
	if strings.TrimSpace(s.Criteria) == "" && s.JudgeTemplate == "" {
		return nil, llm.Info{}, app.Invalidf("the judge needs --criteria that say what a good answer is")
	}
	model, err := r.Connect(ctx, spec.Judge, name)
	if err != nil {
		return nil, llm.Info{}, err
	}
	judge, err := scorer.NewJudge(model, scorer.JudgeOptions{
		Criteria: s.Criteria, Template: s.JudgeTemplate, Mode: scorer.Mode(s.JudgeMode), ContextSize: r.Models.ContextSize,
	})
	return judge, model.Info, err
}

func (r *Session) startCommand(named scorerspec.Spec, s spec.Scoring) (scorer.Scorer, error) {
	command, err := scorer.StartCommand(named.Argv, scorer.CommandOptions{Dir: s.Dir, Timeout: s.Timeout})
	if err != nil {
		return nil, err
	}
	r.Hold(command)
	return scorer.Func(func(ctx context.Context, c scorer.Case) (scorer.Result, error) {
		if r.Log != nil {
			return r.Log.Scorer(named.Argument, command).Score(ctx, c)
		}
		return command.Score(ctx, c)
	}), nil
}

// NoteOtherScorer says so if a version was tuned for another scorer than the one named.
func NoteOtherScorer(a app.App, v catalog.Version, name string) {
	if tuned := v.Score(); tuned != nil && tuned.Scorer != "" && name != "" && tuned.Scorer != name {
		a.Notef("note: %s was tuned for %s, and is now scored by %s", v.ID().Ref(), tuned.Scorer, name)
	}
}

// Excerpt returns the start of a text, on one line.
func Excerpt(text string, width int) string {
	return runewidth.Truncate(strings.Join(strings.Fields(text), " "), width, "…")
}
