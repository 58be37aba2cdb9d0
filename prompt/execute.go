package prompt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/prompttune/prompttune/internal/evidence"
	"github.com/prompttune/prompttune/internal/evidence/features"
	"github.com/prompttune/prompttune/internal/text/replytext"
	"github.com/prompttune/prompttune/llm"
)

// Run is as [Prompt.Run].
func (c *Compiled) Run(ctx context.Context, model llm.Model, values Values) (Answer, error) {
	in, err := c.newInput(values)
	if err != nil {
		return Answer{}, err
	}
	answer, err := c.execute(ctx, model, in)
	answer.Offsets = c.prompt.offsets(values, answer.Fields)
	if answer.Warning, answer.Reason = in.warning, in.reason; err != nil {
		return answer, err
	}
	if in.embedding.Problem != "" {
		answer = Answer{Problem: in.embedding.Problem}
	}
	if answer.Problem != "" {
		return answer, fmt.Errorf("%w: %s", ErrUnusable, answer.Problem)
	}
	answer.Truncated = in.embedding.Truncated
	answer.Unsure = answer.Unsure || in.overlong || in.warning != "" || c.prompt.tooLow(answer.Confidence)
	return answer, nil
}

// execute takes an input through the stages, until every question is settled.
func (c *Compiled) execute(ctx context.Context, model llm.Model, in *input) (Answer, error) {
	opinions, err := c.consult(ctx, model, in)
	if err == nil {
		in.likeness, err = c.prompt.gradeFit().likeness(ctx, model, in.values)
	}
	if err != nil || in.embedding.Problem != "" {
		return Answer{}, err
	}
	var answer Answer
	decisions, doubted := map[string]evidence.Decision{}, map[string]bool{}
	for _, stage := range c.stages {
		var said reading
		if stage.chat != nil {
			if said, err = stage.ask(ctx, model, in); err != nil {
				return Answer{}, err
			}
		}
		switch {
		case said.Problem != "" && len(opinions) < len(c.questions):
			return said.Answer, nil
		case len(stage.Stacks) == 0:
			said.Stage = stage.Name
			said.Unsure = said.Unsure || len(said.dropped) > 0 && c.prompt.CanBeUnsure()
			return said.Answer, nil
		}
		open := slices.DeleteFunc(slices.Clone(c.prompt.Fields), func(f Field) bool { return in.settled[f.Name] })
		for _, stack := range stage.Stacks {
			if in.settled[stack.Field] {
				continue
			}
			joined := opinions[stack.Field]
			if stage.chat != nil && said.Problem == "" {
				joined = append(slices.Clip(joined), c.opinionOf(said, stack.Field, joined))
			}
			if len(joined) > 0 {
				decisions[stack.Field] = stack.decide(joined)
				in.settled[stack.Field] = decisions[stack.Field].Confidence() >= stack.MinConfidence
			}
		}
		answer = c.answer(decisions, said.Fields)
		answer.Stage = stage.Name
		answer.Unsure = answer.Unsure || said.Problem != "" // the sources' best guess stands in for an unusable reply
		for _, field := range open {
			doubted[field.Name] = field.doubts(answer.Fields[field.Name], said, opinions[field.Name])
		}
		if slices.ContainsFunc(c.questions, func(name string) bool { return doubted[name] }) {
			answer.Unsure, answer.Confidence = true, nil // nothing that was fitted speaks for such a value
		}
		if !slices.ContainsFunc(c.questions, func(name string) bool { return !in.settled[name] }) {
			break
		}
	}
	return answer, nil
}

// A stage is a [Stage] that is ready to run. A fitted one has no chat.
type stage struct {
	Stage
	chat *chat
}

// ask puts the questions that are not settled to the stage's model.
func (s stage) ask(ctx context.Context, model llm.Model, in *input) (reading, error) {
	err := s.chat.prompt.Retrieval.retrieve(ctx, model, in)
	if err != nil {
		return reading{}, err
	}
	if s.Model != "" {
		if model, err = s.otherModel(ctx, model); err != nil {
			return reading{}, fmt.Errorf("this prompt needs the model %s: %w", s.Model, err)
		}
	}
	warning, err := s.checkModel(ctx, model)
	if in.warning = cmp.Or(in.warning, warning); err != nil {
		return reading{}, err
	}
	if s.chat.reasons() {
		reply, err := model.Generate(ctx, s.chat.reasonRequest(in))
		if err != nil {
			return reading{}, err
		}
		if reply.Finish == llm.TooLong || reply.Finish == llm.Failed {
			return s.chat.read(in, []llm.Reply{reply}), nil
		}
		in.reason = replytext.Answer(reply.Text)
	}
	var replies []llm.Reply
	for _, req := range s.chat.requests(in) {
		reply, err := generate(ctx, model, req)
		if err != nil {
			return reading{}, err
		}
		replies = append(replies, reply)
	}
	return s.chat.read(in, replies), nil
}

var errNoLogprobs = errors.New("the server gives no log probabilities, which this prompt's calibration needs")

// generate asks again for a reply that lacks its log probabilities, and fails if they stay away.
func generate(ctx context.Context, model llm.Model, req llm.Request) (llm.Reply, error) {
	for _, pause := range []time.Duration{0, 0, 500 * time.Millisecond} {
		if pause > 0 {
			select {
			case <-time.After(pause):
			case <-ctx.Done():
				return llm.Reply{}, ctx.Err()
			}
		}
		if reply, err := model.Generate(ctx, req); err != nil || !features.Missing(req, reply) {
			return reply, err
		}
	}
	return llm.Reply{}, errNoLogprobs
}

func (s stage) otherModel(ctx context.Context, model llm.Model) (llm.Model, error) {
	provider, ok := model.(llm.Provider)
	if !ok {
		return nil, errNoProvider
	}
	model, info, err := provider.Model(ctx, s.Model)
	return described{model, info}, err
}

// described is a model with what its provider said of it.
type described struct {
	llm.Model
	info llm.Info
}

func (d described) Describe(context.Context) (llm.Info, error) { return d.info, nil }

// opinionOf returns what a model's replies say about a question, beside the sources' opinions.
func (c *Compiled) opinionOf(said reading, field string, others []evidence.Opinion) evidence.Opinion {
	switch {
	case field != "":
		return evidence.SaidOfField(c.prompt.field(field).valueType(), said.Fields[field], others)
	case said.Labels != nil:
		return evidence.Named(said.Labels, c.labels)
	case said.logits == nil:
		return evidence.Said(said.Label, c.labels)
	}
	o := evidence.Opinion{Source: evidence.Reply, Options: c.labels}
	for _, label := range c.labels {
		o.Logits = append(o.Logits, said.logits[label])
	}
	return o
}

// answer makes the answer from the decisions so far. A field with none keeps the model's value.
func (c *Compiled) answer(decisions map[string]evidence.Decision, said map[string]string) Answer {
	var answer Answer
	if d, ok := decisions[""]; ok && c.prompt.Multilabel {
		answer = labelsAnswer(d)
	} else if ok {
		answer = labelAnswer(d)
	} else {
		answer.Fields = map[string]string{}
		confidence := 1.0
		for _, field := range c.questions {
			answer.Fields[field] = said[field]
			if d, ok := decisions[field]; ok {
				answer.Fields[field], confidence = c.prompt.field(field).valueType().Read(d.Answer()), confidence*d.Confidence()
			}
		}
		if answer.Text = (fieldShape{fields: c.prompt.Fields}).json(answer.Fields); len(decisions) == len(c.questions) {
			answer.Confidence = &confidence
		}
	}
	return answer
}
