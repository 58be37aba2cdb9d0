package tuner

import (
	"context"
	"slices"

	"github.com/prompttune/prompttune/internal/evidence/features"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/internal/fit"
)

// perFieldMove asks one short question per field, after examples of such
// questions. Each value is limited to what the data allows, and where a field is
// sometimes absent, a calibration says when.
func perFieldMove(s *State) []Move {
	if s.Settings.Plain || s.Best.PerField {
		return nil
	}
	// With many fields, lists or objects, or a model that does well in one request, cheaper moves go first.
	last := len(s.Best.Fields) > 8 || s.search.best.Metrics["field_accuracy"] > 0.8 || slices.ContainsFunc(s.Best.Fields, func(f prompt.Field) bool { return typeOf(f).Nested() })
	return []Move{{Name: "per-field", Turns: 1, Last: last, Propose: func(ctx context.Context, s *State) (prompt.Prompt, error) {
		p := s.limitFields(withoutRetrieval(s.Best))
		p.PerField = true
		for i, field := range p.Fields {
			survey := surveyField(p, field.Name, s.Learn)
			if s.canCalibrate() && !nested(field) && survey.present > 0 && survey.present < len(s.Learn) {
				p.Fields[i].Presence = &prompt.Calibration{Tokens: 3}
			}
		}
		s.change = "one question per field"
		return s.withExamples(ctx, p, firstShots(p), nil)
	}}}
}

func perField(p prompt.Prompt) bool { return p.PerField }

func withoutFields(p prompt.Prompt) prompt.Prompt {
	p.Fields, p.PerField = nil, false
	return p
}

// presencePart fits, for some fields, when to drop the value that the model was made to give.
var presencePart = part{
	in: func(p prompt.Prompt) bool {
		return p.PerField && slices.ContainsFunc(p.Fields, func(f prompt.Field) bool { return f.Presence != nil })
	},
	unfit: func(p *prompt.Prompt) {
		editFields(p, func(f *prompt.Field) {
			if f.Presence != nil {
				f.Presence = &prompt.Calibration{}
			}
		})
	},
	fitOnReplies: func(ctx context.Context, s *search, p *prompt.Prompt, seen []observation) (err error) {
		editFields(p, func(f *prompt.Field) {
			if f.Presence != nil && err == nil {
				var c prompt.Calibration
				c, _, err = fit.Calibration(ctx, presenceProblem(*f, slices.Index(p.FieldNames(), f.Name), seen))
				c.Classes[0].Name, c.Classes[1].Name = "absent", "present"
				f.Presence = fittedOn(s.settings.Model, c, f.Presence.Tokens)
			}
		})
		return err
	},
}

// presenceProblem holds the rows on which dropping a field's value changes the
// score. The field's reply is the one at an index.
func presenceProblem(field prompt.Field, index int, seen []observation) fit.Problem {
	problem := fit.Problem{Classes: []string{"null", ""}}
	alone := prompt.Prompt{PerField: true, Fields: []prompt.Field{{Name: field.Name, Type: field.Type}}}
	for _, o := range seen {
		got, want := alone.Parse(nil, o.replies[index:index+1]).Fields[field.Name], o.row.Want[field.Name]
		sample := fit.Sample{Group: o.group, Tokens: features.Tokens(o.replies[index], field.Presence.Tokens)}
		if want != "" {
			sample.Class = 1
		}
		if got != "" && len(sample.Tokens) > 0 && (want == "" || value.Equal(got, typeOf(field).Read(want))) {
			problem.Samples = append(problem.Samples, sample)
		}
	}
	return problem
}
