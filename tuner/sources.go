package tuner

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/evidence"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/prompt"
)

// sourcesPart fits the sources of evidence that need no chat call, and a first stage that has only them.
var sourcesPart = part{
	in: func(p prompt.Prompt) bool { return len(p.Sources) > 0 },
	unfit: func(p *prompt.Prompt) {
		p.Sources = mapped(p.Sources, func(s prompt.Source) prompt.Source {
			s.Weights, s.Familiar, s.LongestCut = nil, nil, 0
			return s
		})
	},
	fitOnRows: func(ctx context.Context, s *search, p *prompt.Prompt, leftOut inputSet) (err error) {
		known := s.knownRows()
		out := known.places(leftOut.has)
		p.Sources = slices.Clone(p.Sources)
		for i, source := range p.Sources {
			if p.Sources[i], err = known.fitted(ctx, source, out...); err != nil {
				return err
			}
		}
		if asksModel(*p) {
			return nil
		}
		stage, err := known.fittedStage(ctx, *p, out)
		p.Stages = []prompt.Stage{stage}
		p.Sources = usedSources(*p)
		return err
	},
}

// leastRows is the fewest rows that anything is fitted on.
const leastRows = 10

// sources returns, unfitted, the sources that suit the starting prompt's shape and the rows. For each that does not, it says why.
func (s *search) sources() (sources []prompt.Source, unfit []string) {
	// A classifier has a weight for each label and feature, so more labels would take too much memory.
	const mostLabels = 2000
	p, known := s.start, s.known()
	rows, noClassifier := slices.Concat(known, s.extra), "No classifier was trained on your rows"
	switch {
	case p.Shape() == prompt.FreeText:
		return nil, nil
	case len(rows) < leastRows:
		return nil, []string{fmt.Sprintf("Nothing was trained on your rows: that takes %d outside the test rows, and there are %d.", leastRows, len(rows))}
	case len(p.Labels) > mostLabels:
		return nil, []string{fmt.Sprintf("%s: it can tell %s labels apart, and there are %s. Check that the answer column holds labels, or group them.", noClassifier, say.Number(mostLabels), say.Number(len(p.Labels)))}
	case p.Shape() == prompt.OneLabel && rowsSharingALabel(rows) < leastRows:
		return nil, []string{fmt.Sprintf("%s: that takes %d whose label is also on another row, and there are %d outside the test rows. Label more rows.", noClassifier, leastRows, rowsSharingALabel(rows))}
	case len(p.Labels) > 0:
		sources = []prompt.Source{{Kind: evidence.Words}}
		if info := s.settings.EmbedModel; s.settings.Embedder != nil {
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
	return sources, mapped(causes, func(cause string) string {
		return fmt.Sprintf("Only the model reads %s. No tagger was trained to find the values, since %s.", strings.Join(fields[cause], ", "), cause)
	})
}

func rowsSharingALabel(rows []dataset.Row) (n int) {
	for _, count := range labelCounts(rows) {
		if count > 1 {
			n += count
		}
	}
	return n
}

// noteUnfitted says what the settings allowed to be fitted and was not, and why.
func (s *search) noteUnfitted() {
	tried := func(moves ...string) bool {
		return slices.ContainsFunc(s.steps, func(step Step) bool { return slices.Contains(moves, step.Move) })
	}
	if s.settings.joins() {
		s.notes = append(s.notes, s.unfit...)
		switch {
		case len(s.offered) == 0 || len(s.best.Prompt.Sources) > 0 || tried("fit", "join"):
		case s.outOfTime:
			s.note("The time limit ran out before the training on your rows had ended, so the result holds none of it. Allow more time.")
		case s.stop == StopTarget:
			s.note("Nothing that is trained on your rows was tried, since the target was reached without it.")
		case s.stop == StopIterations:
			s.note("Nothing that is trained on your rows was tried, since the search reached its limit of steps first.")
		case !covers(s.start, s.offered) || reasons(s.best.Prompt):
			s.note("Nothing that is trained on your rows was tried, since the search reached a limit first.")
		}
	}
	if p := s.start; p.Shape() == prompt.OneLabel && !s.settings.Plain && !s.settings.Classic && !s.enoughToCalibrate(p) && !calibrated(p) {
		s.note("The model's replies were not calibrated: with %s that takes %s to decide on, and the search had %d.",
			say.Count(len(p.Labels), "label"), say.Count(rowsToCalibrate(p), "row"), len(s.validation))
	}
}

func hasWeight(p prompt.Prompt, source prompt.Source) bool {
	return slices.ContainsFunc(p.Stages, func(stage prompt.Stage) bool { return stackOf(stage, source.Field).Weights[source.Kind] > 0 })
}

// usedSources returns those of p's sources that some stage gives a weight, or that know which texts are out
// of scope. If that leaves none, the first stays, since it still tells which texts are unfamiliar.
func usedSources(p prompt.Prompt) (used []prompt.Source) {
	for _, field := range questionsOf(p) {
		own := slices.DeleteFunc(slices.Clone(p.Sources), func(s prompt.Source) bool { return s.Field != field })
		weighed := slices.DeleteFunc(slices.Clone(own), func(s prompt.Source) bool { return !hasWeight(p, s) && s.Familiar == nil })
		if len(weighed) == 0 {
			weighed = own[:min(1, len(own))]
		}
		used = append(used, weighed...)
	}
	return used
}

func mapped[T, U any](list []T, f func(T) U) []U {
	results := make([]U, len(list))
	for i, item := range list {
		results[i] = f(item)
	}
	return results
}

func indexes(n int) []int {
	list := make([]int, n)
	for i := range list {
		list[i] = i
	}
	return list
}
