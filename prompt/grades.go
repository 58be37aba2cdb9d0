package prompt

import (
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/evidence"
	"github.com/prompttune/prompttune/internal/evidence/features"
	"github.com/prompttune/prompttune/internal/text/grade"
	"github.com/prompttune/prompttune/internal/text/replytext"
	"github.com/prompttune/prompttune/llm"
)

// A GradeFit turns a model's grade into the one that people would give. It is a linear regression on the model's
// grade, and on the likeness of the row's inputs. The answer is the grade nearest to its result.
type GradeFit struct {
	// Probabilities has the model's grade read as the mean of all grades, weighted by their probabilities.
	Probabilities bool `json:"probabilities,omitempty"`
	// Compared names the inputs of which each pair is compared: by the words that they share, and by the vectors of Embedding if that is set.
	Compared  []string `json:"compared,omitempty"`
	Embedding *Source  `json:"embedding,omitempty"`
	// Weights has that of the model's grade, and then those of each pair.
	Weights []float64 `json:"weights,omitempty"`
	Bias    float64   `json:"bias,omitempty"`
	// Spread is the standard deviation of people's grades around the result.
	Spread float64 `json:"spread,omitempty"`
}

var gradesPart = part{
	in: func(p Prompt) bool { return p.Graded || p.Continuous },
	check: func(p Prompt) error {
		if scale := grade.NewScale(p.LabelNames()); !p.Graded || p.Shape() != OneLabel || !scale.Ascends() || p.Continuous && !scale.Numeric {
			return errors.New("it gives grades, so it needs two or more labels from the lowest to the highest, which are numbers if any number between them is a grade too")
		}
		return nil
	},
	lines: func(p Prompt) []Part {
		if p.Continuous {
			return []Part{{"scale", "any number from the first label to the last"}}
		}
		return []Part{{"scale", "the labels are grades, the lowest first"}}
	},
	format: 4,
	media:  everyMedium,
	wrap: func(p Prompt, inner protocol) protocol {
		return graded{inner, grade.NewScale(p.LabelNames()), p.Continuous, p.gradeFit()}
	},
}

// gradeFitPart is the calibration of a prompt that grades. It goes wherever a calibration goes, but no export has its recipe.
var gradeFitPart = part{
	in:     func(p Prompt) bool { return p.gradeFit() != nil },
	remove: func(p *Prompt) { *p = p.Uncalibrated() },
	check: func(p Prompt) error {
		if !p.Graded || slices.ContainsFunc(p.gradeFit().Compared, func(name string) bool { return !slices.Contains(p.InputNames(), name) }) {
			return errors.New("its calibration fits grades, and it gives none, or lacks an input that is compared")
		}
		return nil
	},
	format: 4,
	loss:   "the fit of the model's grades to people's",
	media:  []Medium{AsText, AsConversation, AsSummary},
}

func (p Prompt) gradeFit() *GradeFit {
	if p.Calibration == nil {
		return nil
	}
	return p.Calibration.Grades
}

func (f *GradeFit) describe() string {
	text := "a regression on the model's grade"
	if len(f.Compared) > 0 {
		text += " and the likeness of " + strings.Join(f.Compared, ", ")
	}
	if f.Embedding != nil {
		text += " by " + f.Embedding.Model
	}
	return text
}

// likeness compares an input's texts, if the fit does.
func (f *GradeFit) likeness(ctx context.Context, model llm.Model, values Values) ([]float64, error) {
	if f == nil {
		return nil, nil
	}
	var texts []string
	var vectors [][]float32
	for _, name := range f.Compared {
		if texts = append(texts, values[name]); f.Embedding == nil {
			continue
		}
		var embedding llm.Embedding
		if strings.TrimSpace(values[name]) != "" {
			var err error
			if embedding, err = f.Embedding.embed(ctx, model, values[name]); err != nil {
				return nil, fmt.Errorf("this prompt needs the embedding model %s: %w", f.Embedding.Model, err)
			}
		}
		vectors = append(vectors, embedding.Vector)
	}
	return features.Likeness(texts, vectors), nil
}

// graded asks for a grade as for any label, and reads it on its scale.
type graded struct {
	protocol
	scale      grade.Scale
	continuous bool
	fit        *GradeFit
}

func (g graded) guide() string {
	return strings.Replace(g.protocol.guide(), "one of these labels", "one of these grades, from the lowest to the highest", 1)
}

func (g graded) example(i int, e Example) (suffix, answer string) {
	if rounded := g.scale.Round(e.Answer); rounded != "" {
		e.Answer = rounded
	}
	return g.protocol.example(i, e)
}

func (g graded) queries(in *input) []query {
	queries := g.protocol.queries(in)
	if g.fit != nil && g.fit.Probabilities {
		queries[0].topLogprobs = features.TopLogprobs
	}
	return queries
}

func (g graded) read(in *input, replies []llm.Reply) reading {
	said := g.protocol.read(in, replies)
	if said.Problem != "" && replies[0].Finish != llm.Cut {
		said = g.readNumber(said, replytext.Answer(replies[0].Text))
	}
	if said.Problem != "" || g.fit == nil {
		return said
	}
	named, _ := g.scale.Value(said.Label)
	if g.fit.Probabilities {
		named = features.Grade(replies[0], g.scale, named)
	}
	evidence := append([]float64{named}, in.likeness...)
	if len(evidence) != len(g.fit.Weights) {
		return unusable(replies[0], problemNotFitted)
	}
	estimate := g.fit.Bias
	for i, x := range evidence {
		estimate += g.fit.Weights[i] * x
	}
	return g.answer(min(g.scale.High(), max(g.scale.Low(), estimate)))
}

var gradeHeading = regexp.MustCompile(`(?i)^[\s"*]*(?:(?:grade|score|rating|answer)\W*?[:=][\s*]*)?|[\s"*]*$`)

// readNumber takes a reply that is one number of the scale, though not spelt as any label is.
func (g graded) readNumber(said reading, reply string) reading {
	v, outOf, ok := grade.Number(gradeHeading.ReplaceAllString(reply, ""))
	if !ok || !g.scale.Numeric || outOf != "" && outOf != grade.Write(g.scale.High()) || v < g.scale.Low() || v > g.scale.High() {
		return said
	}
	if at := slices.Index(g.scale.Values, v); at >= 0 {
		return reading{Answer: Answer{Text: reply, Label: g.scale.Names[at]}}
	} else if g.continuous {
		return reading{Answer: Answer{Text: reply, Label: grade.Write(v)}}
	}
	return said
}

// answer gives the grade that an estimate stands for. People's grades are taken to lie around it in a bell curve.
func (g graded) answer(estimate float64) reading {
	span := g.scale.High() - g.scale.Low()
	if g.continuous {
		unit := math.Pow(10, math.Floor(math.Log10(span/100)))
		label := grade.Write(math.Round(estimate/unit) * unit)
		return reading{Answer: Answer{Text: label, Label: label}}
	}
	d, values := evidence.Decision{Options: g.scale.Names, Chosen: g.scale.Nearest(estimate)}, g.scale.Values
	logits, below := map[string]float64{}, 0.0
	for i, name := range g.scale.Names {
		upTo := 1.0
		if i+1 < len(values) {
			upTo = math.Erfc((estimate-(values[i]+values[i+1])/2)/(math.Sqrt2*max(g.fit.Spread, span/100))) / 2
		}
		d.Probabilities, logits[name], below = append(d.Probabilities, upTo-below), math.Log(max(upTo-below, 1e-9)), upTo
	}
	return reading{Answer: labelAnswer(d), logits: logits}
}
