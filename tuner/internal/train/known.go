package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/evidence"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/internal/fit"
	"github.com/prompttune/prompttune/tuner/internal/lists"
	"github.com/prompttune/prompttune/tuner/internal/prompts"
	"github.com/prompttune/prompttune/tuner/runner"
)

// knownRows holds every row but the test rows, and the sources fitted on them so
// far. A fit costs no call, but each candidate needs the same ones.
type knownRows struct {
	*trainer
	prompt prompt.Prompt
	rows   []dataset.Row
	// groups and folds are those of the validation rows, which come first, and like ones for the rest.
	groups, folds []int
	place         map[string]int // by text
	class         func(label string) int
	learners      map[sourceKey]fit.Learner
	fits          map[sourceKey]prompt.Source
	opened        map[sourceKey]evidence.Source
	opinions      map[sourceKey][]evidence.Opinion
}

type sourceKey struct {
	kind, field string
	leftOut     [outerFolds]bool
}

func (s *trainer) knownRows() *knownRows {
	if s.evidence != nil {
		return s.evidence
	}
	p, others := s.start, s.extra
	if s.HeldOut {
		others = slices.Concat(s.Learn, others)
	}
	groups := prompts.GroupsOf(p, others)
	k := &knownRows{
		trainer: s, prompt: p, rows: slices.Concat(s.Validation, others), folds: slices.Concat(s.folds, foldsOf(p, others, groups)),
		groups: slices.Concat(s.groups, lists.Map(groups, func(group int) int { return group + len(s.Validation) })),
		place:  map[string]int{}, learners: map[sourceKey]fit.Learner{}, fits: map[sourceKey]prompt.Source{},
		class: prompts.LabelPlacer(p.LabelNames()), opened: map[sourceKey]evidence.Source{}, opinions: map[sourceKey][]evidence.Opinion{},
	}
	for i, row := range slices.Backward(k.rows) {
		k.place[prompts.TextOf(p, row.Input)] = i
	}
	s.evidence = k
	return k
}

// apart divides rows into parts that p can be fitted without, one at a time: by fold, if it has sources.
func (s *trainer) apart(p prompt.Prompt, rows []dataset.Row) [][]dataset.Row {
	if len(p.Sources) == 0 {
		return [][]dataset.Row{rows}
	}
	k, parts := s.knownRows(), make([][]dataset.Row, outerFolds)
	for _, row := range rows {
		fold := k.folds[k.place[prompts.TextOf(p, row.Input)]]
		parts[fold] = append(parts[fold], row)
	}
	return slices.DeleteFunc(parts, func(part []dataset.Row) bool { return part == nil })
}

// places returns those of the rows whose inputs pass a test.
func (k *knownRows) places(test func(prompt.Values) bool) (places []int) {
	for i, row := range k.rows {
		if test(row.Input) {
			places = append(places, i)
		}
	}
	return places
}

// keyOf names a source's fit without the rows at some places. Their whole folds
// are left out, so that a few fits serve every candidate.
func (k *knownRows) keyOf(source prompt.Source, out ...int) sourceKey {
	key := sourceKey{kind: source.Kind, field: source.Field}
	for _, place := range out {
		key.leftOut[k.folds[place]] = true
	}
	return key
}

// fitted returns a source fitted without the rows at some places.
func (k *knownRows) fitted(ctx context.Context, source prompt.Source, out ...int) (_ prompt.Source, err error) {
	key := k.keyOf(source, out...)
	if done, ok := k.fits[key]; ok {
		return done, nil
	}
	name := "train the classifier on " + evidence.Kinds[source.Kind].Title
	if source.Field != "" {
		name = "train the tagger of " + source.Field
	}
	round := 1
	for other := range k.fits {
		if other.kind == key.kind && other.field == key.field {
			round++
		}
	}
	name = fmt.Sprintf("%s, fit %d of %d", name, round, max(round, outerFolds+1))
	k.Runner.Report(name, 0, 1)
	ctx, done := k.fitting(ctx, name)
	defer done()
	ctx, stop := until(ctx, k.sourcesBy)
	defer stop()
	train := slices.DeleteFunc(lists.Indexes(len(k.rows)), func(place int) bool { return key.leftOut[k.folds[place]] })
	if source, err = k.fit(ctx, source, train); err == nil {
		k.fits[key] = source
	}
	k.outOfTime = k.outOfTime || errors.As(err, new(runner.LimitError))
	return source, err
}

// fit fits a source on the rows at some places.
func (k *knownRows) fit(ctx context.Context, source prompt.Source, train []int) (_ prompt.Source, err error) {
	key := k.keyOf(source)
	if k.learners[key] == nil {
		learner, err := k.newLearner(ctx, source)
		if err != nil {
			return source, err
		}
		k.learners[key] = learner
	}
	if evidence.Kinds[source.Kind].Embeds { // a row with no usable vector teaches nothing
		train = slices.DeleteFunc(train, func(place int) bool { return k.embedding(source, place).Problem != "" })
	}
	if source.Weights, err = k.learners[key](ctx, train); err != nil || !evidence.Kinds[source.Kind].Embeds {
		return source, err
	}
	source.LongestCut = k.longestCut(source)
	source.Familiar, err = fit.Familiar(ctx, lists.Map(train, func(place int) fit.Known {
		return fit.Known{Vector: k.embedding(source, place).Vector, Classes: k.classesOf(k.rows[place]), Group: k.groups[place]}
	}))
	return source, err
}

func (k *knownRows) newLearner(ctx context.Context, source prompt.Source) (fit.Learner, error) {
	vector := evidence.Kinds[source.Kind].Vector
	vectorOf := func(i int) evidence.Vector { return vector(k.row(source, i)) }
	text := func(row dataset.Row) string { return prompts.TextOf(k.prompt, row.Input) }
	switch {
	case source.Kind == evidence.ItemTagger:
		return fit.ItemTagger(ctx, lists.Map(k.rows, text), lists.Map(k.rows, func(row dataset.Row) map[string]string { return row.Want }), source.Field)
	case vector == nil:
		return fit.Tagger(ctx, lists.Map(k.rows, text), lists.Map(k.rows, func(row dataset.Row) string { return row.Want[source.Field] }))
	}
	return fit.Regression(ctx, vectorOf, lists.Map(k.rows, k.classesOf), len(k.prompt.Labels), k.prompt.Multilabel)
}

// classesOf returns the places of a row's labels among the prompt's.
func (k *knownRows) classesOf(row dataset.Row) []int {
	if k.prompt.Multilabel {
		return lists.Map(prompts.LabelsOf(row), k.class)
	}
	return []int{k.class(row.Want[dataset.Answer])}
}

// longestCut returns the length up to which a text that the embedding model cuts is like the rows: twice that
// of their longest. It is zero unless one row in ten was cut, since the confidence has not been tried on such texts.
func (k *knownRows) longestCut(source prompt.Source) (longest int) {
	cut := 0
	for place, row := range k.rows {
		if k.embedding(source, place).Truncated {
			cut, longest = cut+1, max(longest, 2*utf8.RuneCountInString(prompts.TextOf(k.prompt, row.Input)))
		}
	}
	if 10*cut < len(k.rows) {
		return 0
	}
	return longest
}

// row returns what a source sees of the row at a place.
func (k *knownRows) row(source prompt.Source, place int) evidence.Row {
	return evidence.Row{Text: prompts.TextOf(k.prompt, k.rows[place].Input), Embedding: k.embedding(source, place).Vector}
}

func (k *knownRows) embedding(source prompt.Source, place int) llm.Embedding {
	return k.Runner.Embedding(source.Prefix + prompts.TextOf(k.prompt, k.rows[place].Input))
}

// gatherOpinions gets the opinions of p's sources on the rows of some predictions, each from a fit that left the row's fold out.
func (k *knownRows) gatherOpinions(ctx context.Context, p prompt.Prompt, predictions []prediction) error {
	for _, pred := range predictions {
		memo := new(evidence.Memo)
		for _, source := range p.Sources {
			key := k.keyOf(source)
			if k.opinions[key] == nil {
				k.opinions[key] = make([]evidence.Opinion, len(k.rows))
			}
			if k.opinions[key][pred.place].Source != "" {
				continue
			}
			run, err := k.open(ctx, source, pred.place)
			if err = cmp.Or(err, context.Cause(ctx)); err != nil {
				return err
			}
			row := k.row(source, pred.place)
			row.Memo = memo
			k.opinions[key][pred.place] = run(row)
		}
	}
	return nil
}

// open returns a source, ready to run, that was fitted without the row at a place.
func (k *knownRows) open(ctx context.Context, source prompt.Source, place int) (run evidence.Source, err error) {
	key := k.keyOf(source, place)
	if k.opened[key] != nil {
		return k.opened[key], nil
	}
	if source, err = k.fitted(ctx, source, place); err != nil {
		return nil, err
	}
	if run, err = evidence.Open(source.Kind, source.Weights, k.prompt.LabelNames()); err != nil {
		return nil, err
	}
	k.opened[key], err = run.Within(source.Familiar)
	return k.opened[key], err
}

// outOfFold returns the opinions that [knownRows.gatherOpinions] got on a question about the row at a place.
func (k *knownRows) outOfFold(p prompt.Prompt, field string, place int) (opinions []evidence.Opinion) {
	for _, source := range p.Sources {
		if source.Field == field {
			opinions = append(opinions, k.opinions[k.keyOf(source)][place])
		}
	}
	return opinions
}

// sample returns the places of enough rows to fit a few weights on, but for some.
func (k *knownRows) sample(out []int) []int {
	const enough = 3000
	searched := len(k.rows) - len(k.extra)
	every := len(k.extra)/enough + 1
	return slices.DeleteFunc(lists.Indexes(len(k.rows)), func(i int) bool { return i >= searched && i%every != 0 || slices.Contains(out, i) })
}
