package scorer

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/prompttune/prompttune/internal/meter"
	"github.com/prompttune/prompttune/internal/text/replytext"
	"github.com/prompttune/prompttune/internal/text/template"
	"github.com/prompttune/prompttune/llm"
)

var (
	//go:embed prompts/instruction.txt
	instructionPrompt string
	//go:embed prompts/case.txt
	casePrompt string
	//go:embed prompts/compare.txt
	comparePrompt string
	//go:embed prompts/pair.txt
	pairPrompt string
	//go:embed prompts/again.txt
	againPrompt string
	//go:embed prompts/explain.txt
	explainPrompt string
)

// A Mode is how a [Judge] reads its model's rating.
type Mode string

const (
	// ModeWeighted asks for 1 to 9, and takes the mean of the digits weighted by
	// their probabilities. The scale ends at 9 because "10" is often two tokens.
	ModeWeighted Mode = "weighted"
	// ModeText asks for 1 to 10, and takes the number that the model writes.
	ModeText Mode = "text"
)

// scale returns the ratings that the judge asks for in a mode.
func (j *Judge) scale(mode Mode) scale {
	if mode == ModeWeighted {
		return cmp.Or(j.ownScale, scale{1, 9})
	}
	return cmp.Or(j.ownScale, scale{1, 10})
}

// JudgeOptions set up a [Judge]. One of Criteria and Template is needed.
type JudgeOptions struct {
	// Criteria say what a good answer is.
	Criteria string
	// Template replaces the built-in request. It has the placeholders {criteria},
	// {content}, {output} and {reference_line}, and must use {output}. Its ratings are
	// on the scale that it names, such as "from 1 to 5". The highest rating must be the best.
	Template string
	// Mode defaults to [ModeText] with a Template. Without one it defaults to
	// [ModeWeighted] if the first reply has log probabilities, and else to ModeText.
	Mode Mode

	Temperature float64
	// ReplyTokens limits a reply that may hold more than a number. The default is 512.
	ReplyTokens int
	ContextSize int
}

// A Judge has a model rate outputs. The score is the rating divided by the top
// of the scale. An unusable rating is asked for once more, and then the case is
// unscored. A Judge keeps one [Mode] for its life, so that its scores compare.
type Judge struct {
	model    llm.Model
	opts     JudgeOptions
	ownScale scale // the template's, if there is one

	mu   sync.Mutex // held during the call that settles the mode
	mode Mode
}

// NewJudge returns a judge on model. It fails with [ErrSettings] if opts cannot work.
func NewJudge(model llm.Model, opts JudgeOptions) (*Judge, error) {
	uses := func(name string) bool { return len(template.Used(opts.Template, []string{name})) > 0 }
	switch {
	case model == nil:
		return nil, fmt.Errorf("%w: the judge needs a model", ErrSettings)
	case opts.Mode != "" && opts.Mode != ModeWeighted && opts.Mode != ModeText:
		return nil, fmt.Errorf("%w: the judge's mode is %s or %s, not %q", ErrSettings, ModeWeighted, ModeText, opts.Mode)
	case opts.Template != "" && !uses("output"):
		return nil, fmt.Errorf("%w: the judge's template has no {output}, so it would never see the answer", ErrSettings)
	case strings.TrimSpace(opts.Criteria) == "" && (opts.Template == "" || uses("criteria")):
		return nil, fmt.Errorf("%w: the judge needs criteria that say what a good answer is", ErrSettings)
	}
	opts.ReplyTokens = cmp.Or(opts.ReplyTokens, 512)
	j := &Judge{model: meter.Identify(model), opts: opts, mode: opts.Mode}
	if opts.Template == "" {
		return j, nil
	}
	var err error
	if j.ownScale, err = scaleOf(opts.Template, opts.Criteria); err != nil {
		return nil, err
	}
	if j.mode = cmp.Or(j.mode, ModeText); j.mode == ModeWeighted && j.ownScale.top > 9 {
		return nil, fmt.Errorf("%w: the judge's template rates up to %d, and the mode %s reads only one digit: rate up to 9, or use the mode %s", ErrSettings, j.ownScale.top, ModeWeighted, ModeText)
	}
	return j, nil
}

// Mode returns the judge's mode, or "" if the first reply is still to settle it.
func (j *Judge) Mode() Mode {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.mode
}

// Score rates c, in one call unless the first rating is unusable.
func (j *Judge) Score(ctx context.Context, c Case) (Result, error) {
	mode, reply, err := j.firstReply(ctx, c)
	if err != nil {
		return Result{}, err
	}
	if result := resultOf(reply, mode, j.scale(mode)); !result.Unscored || reply.Finish == llm.TooLong {
		return result, nil
	}
	if reply, err = j.generate(ctx, j.secondRequest(c, mode, reply)); err != nil {
		return Result{}, err
	}
	return resultOf(reply, mode, j.scale(mode)), nil
}

// firstReply asks for a rating of c, and settles the mode if that is still open.
func (j *Judge) firstReply(ctx context.Context, c Case) (Mode, llm.Reply, error) {
	j.mu.Lock()
	if j.mode == "" {
		reply, err := j.generate(ctx, j.request(c, ModeWeighted))
		if err == nil && len(reply.Tokens) > 0 {
			j.mode = ModeWeighted
		}
		if err != nil || reply.Finish == llm.TooLong || reply.Finish == llm.Failed || j.mode == ModeWeighted {
			j.mu.Unlock()
			return ModeWeighted, reply, err
		}
		j.mode = ModeText
	}
	mode := j.mode
	j.mu.Unlock()
	reply, err := j.generate(ctx, j.request(c, mode))
	return mode, reply, err
}

// Explain asks the model for the main fault of c.
func (j *Judge) Explain(ctx context.Context, c Case) (string, error) {
	const sentenceTokens = 80
	values := j.values(c, ModeText)
	messages := []llm.Message{turn(llm.RoleSystem, explainPrompt, values), turn(llm.RoleUser, casePrompt, values)}
	if j.opts.Template != "" && strings.TrimSpace(j.opts.Criteria) == "" { // the template holds the criteria
		values["criteria"] = "those of the request that follows"
		messages = []llm.Message{turn(llm.RoleSystem, explainPrompt, values), turn(llm.RoleUser, j.opts.Template, values)}
	}
	reply, err := j.generate(ctx, llm.Request{Messages: messages, MaxTokens: sentenceTokens})
	return reason(reply.Text), err
}

// request puts the fixed text first and the output last, so that a server can
// reuse its work on the criteria, and on the row between its outputs.
func (j *Judge) request(c Case, mode Mode) llm.Request {
	const numberTokens = 4
	values := j.values(c, mode)
	req := llm.Request{
		Messages:  []llm.Message{turn(llm.RoleSystem, instructionPrompt, values), turn(llm.RoleUser, casePrompt, values)},
		Schema:    ratingSchema(j.scale(mode)),
		MaxTokens: numberTokens,
	}
	if values["reference_line"] != "" {
		req.Messages = j.comparison(c, mode)
	}
	if j.opts.Template != "" {
		req = llm.Request{Messages: []llm.Message{turn(llm.RoleUser, j.opts.Template, values)}, MaxTokens: j.opts.ReplyTokens}
	}
	if mode == ModeWeighted {
		req.TopLogprobs = 20
	}
	return req
}

// anchors show both ends of the scale by what holds under any criteria: the reference
// itself is right, and an output that is empty or does another job is wrong.
var anchors = []Case{
	{Input: "What do bees make?", Reference: "Bees make honey.", Output: "Bees make honey."},
	{Input: "¿Dónde está la estación?", Reference: "Where is the station?", Output: "The station is two streets away."},
	{Input: "Fix: who write this book", Reference: "Who wrote this book?", Output: "Who wrote this book?"},
	{Input: "Greet the guests.", Reference: "Welcome, everyone!"},
}

// comparison sets an output beside its reference, and calls neither an answer. A small model that
// is asked to rate an answer rewards whatever replies to the input, be the task to translate or repair it.
func (j *Judge) comparison(c Case, mode Mode) []llm.Message {
	pair := func(c Case) llm.Message {
		values := j.values(c, mode)
		values["reference"] = strings.TrimSpace(c.Reference)
		return turn(llm.RoleUser, pairPrompt, values)
	}
	turns := []llm.Message{turn(llm.RoleSystem, comparePrompt, j.values(c, mode))}
	for _, anchor := range anchors {
		rating := llm.Message{Role: llm.RoleAssistant, Content: "1"}
		if anchor.Output == anchor.Reference {
			rating.Content = strconv.Itoa(j.scale(mode).top)
		}
		turns = append(turns, pair(anchor), rating)
	}
	return append(turns, pair(c))
}

// secondRequest follows up an unusable reply, with room for a model that must think first.
func (j *Judge) secondRequest(c Case, mode Mode, unusable llm.Reply) llm.Request {
	req := j.request(c, mode)
	said := llm.Message{Role: llm.RoleAssistant, Content: cmp.Or(template.Defuse(replytext.Answer(unusable.Text)), "...")}
	req.Messages = slices.Concat(req.Messages, []llm.Message{said, turn(llm.RoleUser, againPrompt, j.values(c, mode))})
	req.Schema, req.MaxTokens = ratingSchema(j.scale(mode)), j.opts.ReplyTokens
	return req
}

func (j *Judge) values(c Case, mode Mode) map[string]string {
	referenceLine := ""
	if strings.TrimSpace(c.Reference) != "" {
		referenceLine = "Reference answer: " + c.Reference + "\n"
	}
	return map[string]string{
		"criteria":       strings.TrimSpace(j.opts.Criteria),
		"content":        c.Input,
		"output":         cmp.Or(strings.TrimSpace(c.Output), "(nothing)"), // a small model would rate the line before a blank
		"reference_line": referenceLine,
		"low":            strconv.Itoa(j.scale(mode).low),
		"top":            strconv.Itoa(j.scale(mode).top),
	}
}

func (j *Judge) generate(ctx context.Context, req llm.Request) (llm.Reply, error) {
	req.Temperature, req.ContextSize = j.opts.Temperature, j.opts.ContextSize
	return meter.Generate(ctx, "judge", j.model, req)
}

func turn(role, text string, values map[string]string) llm.Message {
	return llm.Message{Role: role, Content: template.Fill(strings.TrimSpace(text), values)}
}

func ratingSchema(on scale) json.RawMessage {
	if on.top == 1 {
		return json.RawMessage(`{"type":"number","minimum":0,"maximum":1}`)
	}
	return fmt.Appendf(nil, `{"type":"integer","minimum":%d,"maximum":%d}`, on.low, on.top)
}
