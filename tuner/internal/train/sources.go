package train

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/evidence"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/climb"
	"github.com/prompttune/prompttune/tuner/internal/lists"
	"github.com/prompttune/prompttune/tuner/internal/prompts"
	"github.com/prompttune/prompttune/tuner/measure"
	"github.com/prompttune/prompttune/tuner/runner"
)

// sourcesPart fits the sources of evidence that need no chat call, and a first stage that has only them.
var sourcesPart = part{
	in: func(p prompt.Prompt) bool { return len(p.Sources) > 0 },
	unfit: func(p *prompt.Prompt) {
		p.Sources = lists.Map(p.Sources, func(s prompt.Source) prompt.Source {
			s.Weights, s.Familiar, s.LongestCut = nil, nil, 0
			return s
		})
	},
	fitOnRows: func(ctx context.Context, s *trainer, p *prompt.Prompt, leftOut prompts.InputSet) (err error) {
		known := s.knownRows()
		out := known.places(leftOut.Has)
		p.Sources = slices.Clone(p.Sources)
		for i, source := range p.Sources {
			if p.Sources[i], err = known.fitted(ctx, source, out...); err != nil {
				return err
			}
		}
		if p.AsksModel() {
			return nil
		}
		stage, err := known.fittedStage(ctx, *p, out)
		p.Stages = []prompt.Stage{stage}
		p.Sources = prompts.UsedSources(*p)
		return err
	},
}

// leastRows is the fewest rows that anything is fitted on.
const leastRows = 10

// sources returns, unfitted, the sources that suit the starting prompt's shape and the rows. For each that does not, it says why.
func (s *trainer) sources() (sources []prompt.Source, unfit []string) {
	// A classifier has a weight for each label and feature, so more labels would take too much memory.
	const mostLabels = 2000
	p, known := s.start, s.Known()
	rows, noClassifier := slices.Concat(known, s.extra), "No classifier was trained on your rows"
	switch {
	case p.Graded || !p.Shape().IsListed():
		return nil, nil
	case len(rows) < leastRows:
		return nil, []string{fmt.Sprintf("Nothing was trained on your rows: that takes %d outside the test rows, and there are %d.", leastRows, len(rows))}
	case len(p.Labels) > mostLabels:
		return nil, []string{fmt.Sprintf("%s: it can tell %s labels apart, and there are %s. Check that the answer column holds labels, or group them.", noClassifier, say.Number(mostLabels), say.Number(len(p.Labels)))}
	case p.Shape() == prompt.OneLabel && rowsSharingALabel(rows) < leastRows:
		return nil, []string{fmt.Sprintf("%s: that takes %d whose label is also on another row, and there are %d outside the test rows. Label more rows.", noClassifier, leastRows, rowsSharingALabel(rows))}
	case len(p.Labels) > 0:
		sources = []prompt.Source{{Kind: evidence.Words}}
		if info := s.Settings.EmbedModel; s.Settings.Embedder != nil {
			sources = append(sources, prompt.Source{Kind: evidence.Embedding, Model: info.Name, Digest: info.Digest, ServerID: info.ServerID, Prefix: taskPrefix(info.Name)})
		}
	}
	var causes []string
	fields := map[string][]string{} // by cause
	for _, field := range p.Fields {
		kind, cause := taggerFor(p, field, known)
		if kind != "" {
			sources = append(sources, prompt.Source{Kind: kind, Field: field.Name})
		} else if fields[cause] = append(fields[cause], field.Name); len(fields[cause]) == 1 {
			causes = append(causes, cause)
		}
	}
	return sources, lists.Map(causes, func(cause string) string {
		return fmt.Sprintf("Only the model reads %s. No tagger was trained to find the values, since %s.", strings.Join(fields[cause], ", "), cause)
	})
}

func rowsSharingALabel(rows []dataset.Row) (n int) {
	for _, count := range prompts.LabelCounts(rows) {
		if count > 1 {
			n += count
		}
	}
	return n
}

// noteUnfitted says what the settings allowed to be fitted and was not, and why.
func (s *trainer) noteUnfitted() {
	tried := func(moves ...string) bool {
		return slices.ContainsFunc(s.Steps, func(step climb.Step) bool { return slices.Contains(moves, step.Move) })
	}
	if s.Settings.TrainsClassifier() {
		s.Notes = append(s.Notes, s.unfit...)
		switch {
		case len(s.offered) == 0 || len(s.Best.Prompt.Sources) > 0 || tried("fit", "join"):
		case s.outOfTime:
			s.Note("The time limit ran out before the training on your rows had ended, so the result holds none of it. Allow more time.")
		case s.Stop == climb.StopTarget:
			s.Note("Nothing that is trained on your rows was tried, since the target was reached without it.")
		case s.Stop == climb.StopIterations:
			s.Note("Nothing that is trained on your rows was tried, since the search reached its limit of steps first.")
		case !prompts.Covers(s.start, s.offered) || prompts.AlwaysReasons(s.Best.Prompt):
			s.Note("Nothing that is trained on your rows was tried, since the search reached a limit first.")
		}
	}
	if p := s.start; p.Shape() == prompt.OneLabel && !s.Settings.Plain && !s.Settings.Classic && !s.enoughToCalibrate(p) && !prompts.Calibrated(p) {
		s.Note("The model's replies were not calibrated: with %s that takes %s to decide on, and the search had %d. Label more rows.",
			say.Count(len(p.Labels), "label"), say.Count(rowsToCalibrate(p), "row"), len(s.Validation))
	}
}

// sourcesAlone answers rows from each kind of source, and from all together, with no chat call.
// It leaves out those that the time limit gives no time to fit.
func (s *trainer) sourcesAlone(ctx context.Context, methods map[string][]measure.Outcome, rows []dataset.Row) error {
	all := s.offered
	byName := map[string][]prompt.Source{}
	for _, source := range all {
		name := prompts.TitleOf([]prompt.Source{source}) + " alone"
		byName[name] = append(byName[name], source)
	}
	if len(byName) > 1 {
		byName[prompts.TitleOf(all)] = all
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		p, err := s.fitOnRows(ctx, prompts.WithSources(s.start.Uncalibrated(), byName[name], prompt.StageFitted), nil)
		if errors.As(err, new(runner.LimitError)) {
			continue
		}
		if err != nil {
			return err
		}
		outcomes, err := s.untrained(p).Run(ctx, rows)
		if err != nil {
			return err
		}
		methods[name] = outcomes
	}
	return nil
}
