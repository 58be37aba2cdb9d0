package train

import (
	"context"
	"math"
	"slices"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/evidence/features"
	"github.com/prompttune/prompttune/internal/text/grade"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/internal/fit"
	"github.com/prompttune/prompttune/tuner/internal/lists"
	"github.com/prompttune/prompttune/tuner/internal/prompts"
	"github.com/prompttune/prompttune/tuner/measure"
)

// withGradeFit says what the new calibration of a prompt that grades is to be fitted on: all that this search has.
func (s *trainer) withGradeFit(p prompt.Prompt) prompt.Prompt {
	const mostCompared = 4 // each pair takes two weights
	if !p.Graded || p.Calibration == nil || p.Calibration.Grades != nil {
		return p
	}
	f := &prompt.GradeFit{Probabilities: !s.Lacks(errNoLogprobs)}
	if inputs := p.InputNames(); len(inputs) > 1 && s.Settings.TrainsClassifier() {
		f.Compared = inputs[max(0, len(inputs)-mostCompared):]
		if info := s.Settings.EmbedModel; s.Settings.Embedder != nil {
			f.Embedding = &prompt.Source{Model: info.Name, Digest: info.Digest, ServerID: info.ServerID, Prefix: taskPrefix(info.Name)}
		}
	}
	p.Calibration, p.Enforce = &prompt.Calibration{Grades: f}, true
	return p
}

// unfitted returns what a fit reads, without its weights.
func unfitted(f *prompt.GradeFit) *prompt.GradeFit {
	if f == nil {
		return nil
	}
	return &prompt.GradeFit{Probabilities: f.Probabilities, Compared: f.Compared, Embedding: f.Embedding}
}

// fitGrades fits p's calibration, which turns the model's grades into people's.
func (s *trainer) fitGrades(p *prompt.Prompt, seen []observation) {
	f, scale := unfitted(p.Calibration.Grades), grade.NewScale(p.LabelNames())
	reader := prompts.WithoutRetrieval(prompts.ModelAlone(*p)).Uncalibrated()
	reader.ReasonTokens, reader.Examples = 0, nil // an observation has only the answers
	var x [][]float64
	var y []float64
	for _, o := range seen {
		said, usable := scale.Value(reader.Parse(o.row.Values(), o.replies).Label)
		if want, graded := scale.Value(o.row.Want[dataset.Answer]); usable && graded {
			if f.Probabilities {
				said = features.Grade(o.replies[0], scale, said)
			}
			x, y = append(x, append([]float64{said}, s.likeness(f, o.row)...)), append(y, want)
		}
	}
	if len(x) > 0 {
		line := fit.Linear(x, y, s.stretches())
		f.Weights, f.Bias, f.Spread = line.Weights, line.Bias, line.Spread
	}
	p.Calibration = fittedOn(s.Settings.Model, prompt.Calibration{Grades: f}, 0)
}

// stretches reports whether the objective gains from grades that vary as much as people's do.
func (s *trainer) stretches() bool {
	return s.Objective.Name == "kappa" || s.Objective.Name == "spearman"
}

// likenessAlone grades rows by the likeness of their inputs, with no chat call, so that the report can say what the model adds.
func (s *trainer) likenessAlone(ctx context.Context, methods map[string][]measure.Outcome, known, rows []dataset.Row) error {
	p, scale := s.withGradeFit(prompts.WithCalibration(s.start)), grade.NewScale(s.start.LabelNames())
	f := p.Calibration.Grades
	if len(f.Compared) == 0 || methods == nil {
		return nil
	} else if err := s.Runner.Embed(ctx, p, slices.Concat(known, rows)); err != nil {
		return err
	}
	x := lists.Map(known, func(row dataset.Row) []float64 { return s.likeness(f, row) })
	line := fit.Linear(x, lists.Map(known, func(row dataset.Row) float64 { v, _ := scale.Value(row.Want[dataset.Answer]); return v }), s.stretches())
	methods["likeness of the texts"] = lists.Map(rows, func(row dataset.Row) measure.Outcome {
		estimate := min(scale.High(), max(scale.Low(), line.At(s.likeness(f, row))))
		if p.Continuous {
			return measure.Outcome{Row: row, Answer: prompt.Answer{Label: grade.Write(estimate)}}
		}
		return measure.Outcome{Row: row, Answer: prompt.Answer{Label: scale.Names[scale.Nearest(estimate)]}}
	})
	return nil
}

// likeness compares a row's inputs, whose vectors the runner got with the row's reply.
func (s *trainer) likeness(f *prompt.GradeFit, row dataset.Row) []float64 {
	var texts []string
	var vectors [][]float32
	for _, name := range f.Compared {
		if texts = append(texts, row.Input[name]); f.Embedding != nil {
			vectors = append(vectors, s.Runner.Embedding(f.Embedding.Prefix+row.Input[name]).Vector)
		}
	}
	return features.Likeness(texts, vectors)
}

// gradeLosses returns each outcome's squared error, as a share of the scale, with the grade read from the reply's
// probabilities. With rescale, the grades are first fitted to people's, as a calibration would do.
func gradeLosses(p prompt.Prompt, outcomes []measure.Outcome, replies [][]llm.Reply, rescale bool) []float64 {
	scale := grade.NewScale(p.LabelNames())
	var x [][]float64
	var y []float64
	var places []int
	losses := make([]float64, len(outcomes))
	for i, o := range outcomes {
		want, _ := scale.Value(o.Row.Want[dataset.Answer])
		if said, ok := scale.Value(o.Answer.Label); !ok || len(replies[i]) == 0 {
			losses[i] = 1
		} else {
			x, y, places = append(x, []float64{features.Grade(replies[i][len(replies[i])-1], scale, said)}), append(y, want), append(places, i)
		}
	}
	line := fit.Line{Weights: []float64{1}}
	if rescale && len(x) > 0 {
		line = fit.Linear(x, y, false)
	}
	for j, i := range places {
		losses[i] = math.Pow(scale.Share(line.At(x[j]))-scale.Share(y[j]), 2)
	}
	return losses
}
