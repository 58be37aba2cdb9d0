package prompt

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/prompttune/prompttune/internal/evidence/features"
	"github.com/prompttune/prompttune/internal/text/replytext"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/llm"
)

// A Compiled is a prompt that has been checked and made ready to run. It is safe
// for concurrent use.
type Compiled struct {
	prompt            Prompt
	labels, questions []string
	sources           []source
	stages            []stage
}

// Compile checks the prompt, and does once what [Prompt.Run] does for every
// input. It fails with [ErrInvalid] if the prompt's parts contradict each other.
func (p Prompt) Compile() (*Compiled, error) {
	c := &Compiled{prompt: p, labels: p.LabelNames(), questions: p.questionNames()}
	err := p.check()
	if err == nil {
		c.sources, err = p.openSources()
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	stages := p.Stages
	if len(stages) == 0 {
		stages = []Stage{{Name: StageModel}}
	}
	for _, s := range stages {
		compiled := stage{Stage: s}
		switch s.Name {
		case StageModel:
			if compiled.chat = newChat(p); compiled.chat.reasons() {
				compiled.Name = StageReasoned
			}
		case StageReasoned:
			other := p.Uncalibrated()
			other.Calibration, other.ReasonTokens, other.Examples, other.Retrieval = s.Calibration, s.ReasonTokens, nil, nil
			compiled.chat = newChat(other)
		case StageEscalated:
			other := p.Uncalibrated()
			other.Calibration = s.Calibration
			compiled.chat = newChat(other)
		}
		c.stages = append(c.stages, compiled)
	}
	return c, nil
}

func (p Prompt) check() error {
	if len(p.Labels) > 0 && len(p.Fields) > 0 {
		return errors.New("it has both labels and fields")
	}
	for part := range p.parts() {
		if part.check != nil {
			if err := part.check(p); err != nil {
				return err
			}
		}
	}
	return nil
}

// An input is one row on its way through a compiled prompt.
type input struct {
	values       Values
	conversation *Conversation
	// text is the prompt's inputs, and no others, as one text.
	text string
	// embedding is the text's, once a part has needed it. A prompt has one embedding model.
	embedding llm.Embedding
	// overlong reports that the embedding model cut the text, and no rows like it when the prompt was fitted.
	overlong bool
	// likeness compares the inputs, for a [GradeFit].
	likeness []float64
	// warning and reason are for the answer.
	warning, reason string
	// settled holds the questions that a stage was sure of.
	settled map[string]bool
	// retrieved holds the examples nearest to the text, and shares each answer's share of them.
	retrieved []Example
	shares    map[string]float64
}

func (c *Compiled) newInput(values Values) (*input, error) {
	if c.prompt.IsProgram() {
		return nil, ErrProgram
	}
	for _, name := range c.prompt.InputNames() {
		if _, ok := values[name]; !ok {
			return nil, fmt.Errorf("%w: the prompt needs a value for %q", ErrInput, name)
		}
	}
	conversation, err := conversationIn(values)
	return &input{values: values, conversation: conversation, text: words.Join(words.Only(c.prompt.InputNames(), values)), settled: map[string]bool{}}, err
}

// Run answers one input. If a reply is unusable, the error is [ErrUnusable], and
// the answer still holds the reply's text. A calibrated prompt fails if the server
// stops giving log probabilities, and with [ErrOtherModel] on a model that it was
// not fitted on, where model is one of this module's clients.
//
// A prompt with an embedding source or an escalated stage reaches those models
// through model, which must then be an [llm.Provider], as this module's clients are.
func (p Prompt) Run(ctx context.Context, model llm.Model, values Values) (Answer, error) {
	c, err := p.Compile()
	if err != nil {
		return Answer{}, err
	}
	return c.Run(ctx, model, values)
}

// Render returns the requests to the model for one input: one, one per field, or
// none if no stage asks it. Fixed text comes first and the input last, so that a
// server can reuse its work on the prefix. It fails with [ErrInput] if values lacks an input.
//
// With ReasonTokens, the request for the reasoning comes first. Its reply belongs
// in the last assistant's turn of each other request, which is left empty.
func (p Prompt) Render(values Values) ([]llm.Request, error) { return p.render(values, "") }

// Render is as [Prompt.Render].
func (c *Compiled) Render(values Values) ([]llm.Request, error) { return c.render(values, "") }

func (p Prompt) render(values Values, reason string) ([]llm.Request, error) {
	c, err := p.Compile()
	if err != nil {
		return nil, err
	}
	return c.render(values, reason)
}

func (c *Compiled) render(values Values, reason string) ([]llm.Request, error) {
	in, err := c.newInput(values)
	if err != nil {
		return nil, err
	}
	if r := c.prompt.Retrieval; r != nil {
		r.byWords(in)
	}
	at := slices.IndexFunc(c.stages, func(s stage) bool { return s.chat != nil && s.Model == "" })
	if at < 0 {
		return nil, nil
	}
	chat := c.stages[at].chat
	if in.reason = reason; chat.reasons() {
		return append([]llm.Request{chat.reasonRequest(in)}, chat.requests(in)...), nil
	}
	return chat.requests(in), nil
}

// Parse reads the answer from the replies to the requests that Render gave for
// values. Where the answer needs another model or stage too, it has a Problem: use Run.
func (p Prompt) Parse(values Values, replies []llm.Reply) Answer {
	conversation, _ := conversationIn(values)
	values = conversation.With(words.Only(p.InputNames(), values))
	var reason string
	if len(replies) > 0 {
		reason = replytext.Answer(replies[0].Text)
	}
	requests, err := p.render(values, reason)
	if err == nil && len(replies) != len(requests) {
		err = fmt.Errorf("got %d replies to %d requests", len(replies), len(requests))
	}
	if err != nil {
		return Answer{Problem: err.Error()}
	}
	answer, err := p.Run(context.Background(), llm.Func(func(_ context.Context, req llm.Request) (llm.Reply, error) {
		at := slices.IndexFunc(requests, func(r llm.Request) bool { return reflect.DeepEqual(r, req) })
		if at < 0 {
			return llm.Reply{}, errors.New("the answer needs a later stage")
		}
		reply := replies[at]
		if features.Missing(req, reply) { // asking again would not help
			return reply, errNoLogprobs
		}
		return reply, nil
	}), values)
	if err != nil && answer.Problem == "" {
		return Answer{Problem: err.Error()}
	}
	return answer
}
