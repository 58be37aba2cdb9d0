package tune

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/data"
	"github.com/prompttune/prompttune/internal/app/eval"
	"github.com/prompttune/prompttune/internal/app/report"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/naming/modelname"
	"github.com/prompttune/prompttune/internal/text/grade"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/internal/text/toolspec"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner"
)

// A verdict compares a run's result with its own starting prompt. This file compares the
// result with the versions that the name had before, and decides whether a tag may move to it.

// previousBest returns a name's best version for a model: the one that the name alone means, if none has a score.
func previousBest(ctx context.Context, cat *catalog.Catalog, name, model string) (catalog.ID, error) {
	entries, err := cat.List(ctx, "")
	for _, e := range entries {
		if e.Name != name || modelname.Key(e.Model) != modelname.Key(model) {
			continue
		} else if e.Best != nil {
			return e.Best.ID, nil
		}
		return e.Newest.ID, nil
	}
	return catalog.ID{}, err
}

// tagHolders returns the versions whose callers would get v in their place, if a tag moved to it.
func tagHolders(ctx context.Context, cat *catalog.Catalog, v catalog.ID, tag string) (holders []catalog.ID, err error) {
	for _, model := range []string{v.Model, ""} {
		id, _, err := cat.Resolve(ctx, v.Name+"@"+tag, model)
		if err != nil && !errors.Is(err, catalog.ErrNotFound) {
			return nil, err
		} else if err == nil && id != v && !slices.Contains(holders, id) {
			holders = append(holders, id)
		}
	}
	return holders, nil
}

// standing compares the result with each version that holds the plan's tag, and with the name's previous best.
func (s *search) standing(ctx context.Context, result *tuner.Result) (standing runlog.Standing, err error) {
	var rivals []runlog.Rival
	if standing.TagStays = whyTagStays(s.Spec.Tag, *result); s.Spec.Tag != "" && standing.TagStays == "" {
		holders, err := tagHolders(ctx, s.catalog, s.parent, s.Spec.Tag)
		if err != nil {
			return standing, err
		}
		for _, id := range holders {
			rivals = append(rivals, runlog.Rival{ID: id, Tag: s.Spec.Tag})
		}
	}
	if id := s.Plan.Previous; id.Number > 0 && id != s.baseline && id != s.parent && !slices.ContainsFunc(rivals, func(r runlog.Rival) bool { return r.ID == id }) {
		rivals = append(rivals, runlog.Rival{ID: id})
	}
	for _, rival := range rivals {
		if err := s.scoreRival(ctx, &rival, result); app.IsBadInput(err) {
			rival.Verdict, rival.Problem = tuner.Unmeasured, err.Error()
		} else if err != nil {
			return standing, fmt.Errorf("comparing with %s: %w", rival.Ref(), err)
		}
		standing.Against = append(standing.Against, rival)
		switch {
		case rival.Tag == "":
		case rival.Problem != "":
			standing.TagStays = fmt.Sprintf("it is on %s, and the new version could not be compared with that one, since %s", rival.Ref(), rival.Problem)
		case rival.Ahead():
			standing.TagStays = fmt.Sprintf("it is on %s, which scores %s where the new version scores %s", rival.Ref(), say.Score(rival.Score), say.Score(rival.NewScore))
		}
	}
	return standing, nil
}

// whyTagStays returns what keeps the plan's tag from a result whichever version holds it, or "".
func whyTagStays(tag string, result tuner.Result) string {
	switch {
	case tag == "":
		return ""
	case result.Verdict != tuner.Better:
		return fmt.Sprintf("the verdict is %s, not better", result.Verdict)
	case result.Prompt.NeverSure():
		return "the error limit cannot be promised from these rows, so the new version marks every answer as unsure"
	}
	return ""
}

// scoreRival fills in a rival's figures. An error for which [app.IsBadInput] holds says why the two cannot be compared.
func (s *search) scoreRival(ctx context.Context, rival *runlog.Rival, result *tuner.Result) error {
	v, err := s.catalog.Get(ctx, rival.Ref(), rival.Model)
	switch {
	case err != nil:
		return err
	case result.ScoredOn != catalog.OnTest:
		return app.Invalidf("this run held out no test rows")
	}
	if err := checkStandsIn(result.Prompt, v.Prompt, rival.Tag != ""); err != nil {
		return err
	}
	rows, own, err := s.unusedBy(ctx, v, result.Best.Outcomes)
	if err != nil {
		return err
	} else if len(rows) == 0 {
		return app.Invalidf("it was tuned on all of this run's test rows")
	}
	task := s.task()
	theirs := result.Baseline
	if rival.ID != s.baseline || len(rows) < len(theirs.Outcomes) {
		if rival.Tag == "" && !s.affords(*result, len(rows)) {
			return app.Invalidf("the run's limit on calls or tokens leaves no room to score it")
		}
		trial, err := eval.AsServed(ctx, s.Session, v, task, s.Plan.Task.Shape, result.Metric, rows)
		if theirs, result.Usage = trial.Measure, sumUsage(result.Usage, trial.Usage); err != nil {
			return err
		}
	}
	compared := tuner.Compare(task, result.Metric, theirs.Outcomes, own)
	if compared.Verdict == tuner.Unmeasured {
		return app.Invalidf("none of its answers could be rated")
	}
	rival.Rows, rival.Verdict = len(rows), compared.Verdict
	rival.Metric, rival.Score, rival.NewScore = result.Metric, theirs.Score, theirs.Score+grade.Merit(result.Metric, compared.Gain)
	if len(rows) < len(result.Best.Outcomes) {
		return nil
	}
	score := s.score(theirs, catalog.OnTest) // with it, a listing sets the two side by side on the same rows
	if score.Columns = nil; rival.Model != s.parent.Model {
		score.Digest = ""
	}
	return s.catalog.AddScore(ctx, rival.ID, score)
}

// checkStandsIn reports what an earlier prompt does that a later one does not, and that the later one's test rows
// therefore cannot show. For callers of a tag, that includes its error limit.
func checkStandsIn(later, earlier prompt.Prompt, forCallers bool) error {
	lacking := func(wanted, held []string) string {
		return strings.Join(slices.DeleteFunc(slices.Clone(wanted), func(name string) bool { return slices.Contains(held, name) }), ", ")
	}
	if earlier.IsProgram() != later.IsProgram() || !slices.EqualFunc(earlier.Texts, later.Texts, func(a, b prompt.NamedText) bool { return a.Name == b.Name }) {
		return app.Invalidf("the two do not hold the texts of the same program's files")
	} else if shape := earlier.Shape(); shape != prompt.FreeText && shape != later.Shape() {
		return app.Invalidf("it gives another kind of answer")
	} else if labels := lacking(earlier.LabelNames(), later.LabelNames()); labels != "" {
		return app.Invalidf("it has labels that the new version lacks (%.200s)", labels)
	} else if fields := lacking(earlier.FieldNames(), later.FieldNames()); fields != "" {
		return app.Invalidf("it has fields that the new version lacks (%.200s)", fields)
	} else if tools := lacking(toolspec.Names(earlier.Tools), toolspec.Names(later.Tools)); tools != "" {
		return app.Invalidf("it has tools that the new version lacks (%.200s)", tools)
	} else if inputs := lacking(later.InputNames(), earlier.InputNames()); inputs != "" && (forCallers || len(earlier.Inputs) > 0) {
		return app.Invalidf("the new version needs inputs that it does not (%.200s)", inputs)
	}
	if limit := earlier.ErrorLimit; forCallers && limit != nil && !earlier.NeverSure() && (later.ErrorLimit == nil || later.ErrorLimit.Rate > limit.Rate) {
		return app.Invalidf("it keeps to an error limit of %v, and the new version does not", limit.Rate)
	}
	return nil
}

// unusedBy returns the outcomes whose rows no version of v's name, and no ancestor of one, has been tuned on.
func (s *search) unusedBy(ctx context.Context, v catalog.Version, outcomes []tuner.Outcome) (rows []dataset.Row, left []tuner.Outcome, err error) {
	used, err := data.FindUsedRows(ctx, s.App, v.Name)
	if err != nil {
		return nil, nil, err
	}
	used.Rows = append(used.Rows, data.ExampleRows(v.Prompt)...)
	seen, err := used.Among(s.split.Test)
	left = eval.WithoutRows(outcomes, seen)
	for _, o := range left {
		rows = append(rows, o.Row)
	}
	return rows, left, err
}

// affords reports whether the run's limits leave room for so many more rows, at the price of its own dearest prompt.
func (s *search) affords(result tuner.Result, rows int) bool {
	first, last := report.CostPerRow(result.Baseline.Outcomes), report.CostPerRow(result.Best.Outcomes)
	within := func(limit, used int, price float64) bool { return limit == 0 || used+int(price*float64(rows)) <= limit }
	limits, used := s.Spec.Search, result.Usage
	return within(limits.MaxCalls, used.Calls+used.Cached, max(1, first.Requests, last.Requests)) && within(limits.MaxTokens, used.Tokens, max(first.Tokens, last.Tokens))
}

func sumUsage(a, b tuner.Usage) tuner.Usage {
	return tuner.Usage{Calls: a.Calls + b.Calls, Cached: a.Cached + b.Cached, Tokens: a.Tokens + b.Tokens, ModelSeconds: a.ModelSeconds + b.ModelSeconds}
}

// moveTag moves a tag to v if its standing allows that, and else returns why the tag stays.
func moveTag(ctx context.Context, cat *catalog.Catalog, v catalog.ID, tag string, standing runlog.Standing) (stays string, err error) {
	if tag == "" || standing.TagStays != "" {
		return standing.TagStays, nil
	}
	holders, err := tagHolders(ctx, cat, v, tag)
	if err != nil {
		return "", err
	}
	for _, id := range holders {
		if !slices.ContainsFunc(standing.Against, func(r runlog.Rival) bool { return r.ID == id && r.Tag != "" }) {
			return fmt.Sprintf("it has just been moved to %s, which the new version was not compared with", id.Ref()), nil
		}
	}
	_, err = cat.Tag(ctx, v.Ref(), v.Model, tag)
	return "", err
}
