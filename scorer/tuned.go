package scorer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/meter"
	"github.com/prompttune/prompttune/internal/text/grade"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
)

// What an input of a [Tuned] judge can be given, beside a column of the row.
const (
	GivenOutput    = "output"
	GivenInput     = "input"
	GivenReference = "reference"
)

// TunedOptions say what a prompt's inputs and labels do not make plain. The zero value works for most judges.
type TunedOptions struct {
	// Best is the label of a good answer. For grades it is the highest, or the lowest if that is the best.
	Best string
	// Inputs says what some of the prompt's inputs are given: [GivenOutput], [GivenInput], [GivenReference] or a column's name.
	Inputs map[string]string
}

// A Tuned is a judge that is a prompt, tuned on people's grades or on their pass and fail. Its score
// is 0 for the worst of its labels and 1 for the best, and a grade between them scores by its place on the scale.
type Tuned struct {
	prompt   prompt.Prompt
	compiled *prompt.Compiled
	model    llm.Model
	// scale is zero if only the best label scores.
	scale       grade.Scale
	worst, best string
	inputs      map[string]string
}

// NewTuned returns the judge that a prompt is on a model, which must be an [llm.Provider] if the prompt needs other models.
func NewTuned(p prompt.Prompt, model llm.Model, opts TunedOptions) (_ *Tuned, err error) {
	if p.Shape() != prompt.OneLabel || p.IsProgram() {
		return nil, fmt.Errorf("%w: a judge gives a grade, or a label such as pass or fail, and this prompt does not: tune one with --task graded", ErrSettings)
	}
	j := &Tuned{prompt: p, model: judgeModel{meter.Identify(model), model}}
	if j.compiled, err = p.Compile(); err != nil {
		return nil, err
	}
	return j, cmp.Or(j.findScale(opts.Best), j.findInputs(opts.Inputs))
}

func (j *Tuned) findScale(best string) error {
	labels := j.prompt.LabelNames()
	ordered, ok := grade.InOrder(labels)
	if j.prompt.Graded {
		ordered, ok = labels, true
	}
	if best == "" && ok && grade.BestFirst(ordered) {
		best = ordered[0]
	}
	at := slices.IndexFunc(labels, func(label string) bool {
		return grade.Fold(label) == grade.Fold(best) || grade.Words(label) != "" && grade.NewScale(labels).Round(best) == label
	})
	switch {
	case best == "" && !ok || best != "" && at < 0:
		return fmt.Errorf("%w: say with --judge-best which of the judge's labels a good answer gets: %.200s", ErrSettings, strings.Join(labels, ", "))
	case best == "" || ok && labels[at] == ordered[len(ordered)-1]:
		j.scale, j.worst, j.best = grade.NewScale(ordered), ordered[0], ordered[len(ordered)-1]
	case ok && labels[at] == ordered[0]:
		j.scale, j.worst, j.best = grade.NewScale(ordered), ordered[len(ordered)-1], ordered[0]
	case j.prompt.Graded:
		return fmt.Errorf("%w: --judge-best must be one end of the judge's scale, %s or %s", ErrSettings, labels[0], labels[len(labels)-1])
	default:
		j.best = labels[at]
	}
	return nil
}

var (
	referenceName = regexp.MustCompile(`(?i)reference|expected|gold|truth|ideal|target|correct`)
	outputName    = regexp.MustCompile(`(?i)output|answer|response|reply|completion|summary|candidate|prediction|generat|draft|translation|hypothesis`)
	// pairName matches either of two texts that are compared as equals.
	pairName = regexp.MustCompile(`(?i)^(first|second|left|right|.*[12]|.*_[ab]|[ab])$`)
)

// findInputs gives the output to the input that is named like one, or else to the last. The others wait for a case.
func (j *Tuned) findInputs(given map[string]string) error {
	names := j.prompt.InputNames()
	j.inputs = map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if j.inputs[name] = given[name]; !slices.Contains(names, name) {
			return fmt.Errorf("%w: --judge-input names %q, and the judge's inputs are %s", ErrSettings, name, strings.Join(names, ", "))
		}
	}
	if !slices.Contains(slices.Collect(maps.Values(given)), GivenOutput) {
		open := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return given[name] != "" || len(names) > 1 && referenceName.MatchString(name) })
		if named := slices.DeleteFunc(slices.Clone(open), func(name string) bool { return !outputName.MatchString(name) }); len(named) > 0 {
			open = named
		}
		if len(open) == 0 {
			return fmt.Errorf("%w: say which of the judge's inputs (%s) gets the answer to rate, as in --judge-input %s=output", ErrSettings, strings.Join(names, ", "), names[0])
		}
		j.inputs[open[len(open)-1]] = GivenOutput
	}
	return nil
}

// Inputs says what each of the judge's inputs is given for cases like c. It fails if one is left without.
func (j *Tuned) Inputs(c Case) (map[string]string, error) {
	inputs, names := maps.Clone(j.inputs), j.prompt.InputNames()
	var open []string
	for _, name := range names {
		switch _, isColumn := c.column(name); {
		case inputs[name] != "":
		case isColumn:
			inputs[name] = name
		case referenceName.MatchString(name), len(names) == 2 && pairName.MatchString(name) && c.Reference != "":
			inputs[name] = GivenReference
		default:
			open = append(open, name)
		}
	}
	if len(open) > 1 {
		return nil, fmt.Errorf("%w: the judge needs %s, and the rows have no such columns: add them, or say what each gets, as in --judge-input %s=input (or =reference, or a column's name)",
			ErrSettings, strings.Join(open, " and "), open[0])
	} else if len(open) == 1 {
		inputs[open[0]] = GivenInput
	}
	for _, name := range names {
		if _, ok := c.given(inputs[name]); !ok {
			return nil, fmt.Errorf("%w: --judge-input gives %s the column %q, which the rows do not have", ErrSettings, name, inputs[name])
		}
	}
	return inputs, nil
}

func (c Case) given(what string) (string, bool) {
	if text, ok := map[string]string{GivenOutput: c.Output, GivenInput: c.Input, GivenReference: c.Reference}[what]; ok {
		return text, true
	}
	return c.column(what)
}

func (c Case) column(name string) (string, bool) {
	for _, columns := range []map[string]string{c.Inputs, c.Columns} {
		for _, title := range slices.Sorted(maps.Keys(columns)) {
			if grade.Fold(title) == grade.Fold(name) {
				return columns[title], true
			}
		}
	}
	return "", false
}

// Ends returns the labels that score 0 and 1. The first is "" if all but the best score 0.
func (j *Tuned) Ends() (worst, best string) { return j.worst, j.best }

// Score has the prompt grade the output. An empty output scores 0, and a reply with no grade leaves the case unscored.
func (j *Tuned) Score(ctx context.Context, c Case) (Result, error) {
	inputs, err := j.Inputs(c)
	if err != nil || strings.TrimSpace(c.Output) == "" {
		return Result{Feedback: "The answer is empty."}, err
	}
	values := prompt.Values{}
	for name, what := range inputs {
		if values[name], _ = c.given(what); what == GivenReference && strings.TrimSpace(c.Reference) == "" {
			return Result{Unscored: true, Feedback: "The judge needs a reference, and the row has none."}, nil
		}
	}
	answer, err := j.compiled.Run(ctx, j.model, values)
	if errors.Is(err, prompt.ErrUnusable) {
		return Result{Unscored: true, Feedback: "The judge gave no grade: " + answer.Problem + "."}, nil
	} else if err != nil {
		return Result{}, fmt.Errorf("the judge: %w", err)
	}
	result := Result{Score: j.scoreOf(answer.Label), Feedback: "The judge says " + j.explained(answer.Label)}
	if result.Score < 1 {
		result.Feedback += " The best is " + j.explained(j.best)
	}
	return result, nil
}

func (j *Tuned) scoreOf(label string) float64 {
	switch v, _ := j.scale.Value(label); {
	case label == j.best:
		return 1
	case j.worst == "":
		return 0
	case j.best == j.scale.Names[0]:
		return 1 - j.scale.Share(v)
	default:
		return j.scale.Share(v)
	}
}

// explained returns a label with its line of the rubric, as the end of a sentence.
func (j *Tuned) explained(label string) string {
	if at := slices.Index(j.prompt.LabelNames(), label); at >= 0 && j.prompt.Labels[at].Description != "" {
		return label + ": " + strings.TrimSuffix(j.prompt.Labels[at].Description, ".") + "."
	}
	return label + "."
}

// A judgeModel has a judge's requests counted against the budget of whoever asked for the score.
type judgeModel struct{ chat, provider llm.Model }

func (m judgeModel) Generate(ctx context.Context, req llm.Request) (llm.Reply, error) {
	return meter.Generate(ctx, "judge", m.chat, req)
}

var errNoProvider = errors.New("the judge's model is no llm.Provider")

func (m judgeModel) Model(ctx context.Context, name string) (llm.Model, llm.Info, error) {
	provider, ok := m.provider.(llm.Provider)
	if !ok {
		return nil, llm.Info{}, errNoProvider
	}
	model, info, err := provider.Model(ctx, name)
	return judgeModel{chat: meter.Identify(model)}, info, err
}

func (m judgeModel) Embedder(ctx context.Context, name string) (llm.Embedder, llm.Info, error) {
	if provider, ok := m.provider.(llm.Provider); ok {
		return provider.Embedder(ctx, name)
	}
	return nil, llm.Info{}, errNoProvider
}
