package prompt

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/evidence/features"
	"github.com/prompttune/prompttune/internal/text/replytext"
	"github.com/prompttune/prompttune/internal/text/template"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/llm"
)

var perFieldPart = part{
	in:     func(p Prompt) bool { return p.PerField },
	remove: func(p *Prompt) { p.PerField = false },
	lines:  func(Prompt) []Part { return []Part{{"requests", "one per field"}} },
	loss:   "the request for each field, in place of which one asks for all",
	media:  []Medium{AsRequests, AsSummary},
	wrap: func(p Prompt, inner protocol) protocol {
		shape, ok := inner.(fieldShape)
		if !ok {
			return inner
		}
		shape.maxTokens = cmp.Or(p.Options.ReplyTokens, 256)
		return perField{shape}
	},
}

// perField asks for each field in a request of its own.
type perField struct{ fieldShape }

func (s perField) guide() string {
	if !s.enforce {
		return ""
	}
	return "Answer with the value of the one field asked for, or " + s.absent() + "." + s.definitions
}

// The examples take the fields in turn.
func (s perField) example(i int, e Example) (suffix, answer string) {
	field := s.fields[i%len(s.fields)]
	return field.question(), field.json(e.Fields[field.Name])
}

// open returns the fields that no earlier stage has settled.
func (s perField) open(in *input) []Field {
	return slices.DeleteFunc(slices.Clone(s.fields), func(f Field) bool { return in.settled[f.Name] })
}

func (s perField) queries(in *input) []query {
	open := s.open(in)
	queries := make([]query, len(open))
	for i, field := range open {
		queries[i] = query{suffix: field.question(), schema: []byte(field.schema(in.text)), maxTokens: s.maxTokens}
		if field.Presence != nil {
			queries[i].topLogprobs = features.TopLogprobs
		}
	}
	return queries
}

// Where a field has a presence calibration, the model was made to give a value, and the calibration may drop it.
func (s perField) read(in *input, replies []llm.Reply) reading {
	fields := map[string]string{}
	var dropped []string
	for i, field := range s.open(in) {
		text := replytext.Answer(replies[i].Text)
		v, ok := field.parse(text, replies[i].Finish == llm.Cut)
		if field.Presence != nil {
			d, logits := field.Presence.decide(in, replies[i])
			if logits == nil {
				return unusable(replies[i], problemNotFitted)
			}
			if d.Chosen == 0 {
				v, ok = "", true
			}
		}
		if !ok {
			return reading{Answer: Answer{Text: text, Problem: fmt.Sprintf("the reply for %q holds no value", field.Name)}}
		}
		if fields[field.Name] = field.accept(v, in.text); field.lost(v, fields[field.Name]) {
			dropped = append(dropped, field.Name)
		}
	}
	return reading{Answer: Answer{Text: s.json(fields), Fields: fields}, dropped: dropped}
}

// question returns what asks for the field after an input.
func (f Field) question() string {
	return "\n\n" + cmp.Or(strings.Join(words.OfName(f.Name), " "), template.Defuse(f.Name)) + "?"
}

// parse reads the field's value from a reply that is about it alone.
func (f Field) parse(text string, cut bool) (string, bool) {
	if list, ok := f.bareList(text); ok {
		return list, true
	}
	for object := range replytext.Objects(text) {
		if raw, ok := member(object, f.Name); ok {
			return value.FromJSON(raw), true
		}
	}
	bare := !cut && text != "" && !strings.Contains(text, "\n")
	return value.FromJSON([]byte(text)), json.Valid([]byte(text)) || bare
}
