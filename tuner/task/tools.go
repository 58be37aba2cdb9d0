package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/stats"
	"github.com/prompttune/prompttune/internal/text/toolspec"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/climb"
	"github.com/prompttune/prompttune/tuner/internal/lists"
	"github.com/prompttune/prompttune/tuner/internal/prompts"
	"github.com/prompttune/prompttune/tuner/measure"
	"github.com/prompttune/prompttune/tuner/move"
	"github.com/prompttune/prompttune/tuner/runner"
)

// Tools returns the task of calling tools. A row wants a JSON list of calls, each with a name and arguments, or [] for no call.
// The metrics are tool_accuracy (the right tools, or rightly none) and call_accuracy (their arguments too).
// Calls compare in any order, and arguments by their schema's types; one that is left out equals its default.
func Tools(tools []llm.Tool) Builtin { return toolTask{tools: tools} }

type toolTask struct {
	unjudged
	tools []llm.Tool
}

// callsCount is the key of the count of the calls to the right tools.
const callsCount = "calls"

func (t toolTask) Apply(ctx context.Context, r *runner.Runner, p prompt.Prompt, rows []dataset.Row) ([]measure.Outcome, error) {
	if p.Shape() != prompt.ToolCalls {
		p = t.Shape(p, nil)
	}
	return scoreRows(ctx, r, p, rows, t.grade)
}

// grade also traces the row to the texts that bear on it: the instruction, the tools wanted and called, and the parameters that went wrong.
func (t toolTask) grade(o *measure.Outcome) {
	wanted, given := toolspec.Calls(o.Row.Want[dataset.Answer]), o.Answer.ToolCalls
	count, texts := measure.Count{Wanted: len(wanted), Given: len(given)}, []string{"instruction"}
	var ofTools, ofArguments, faults []string
	for _, pair := range toolspec.Compare(t.tools, wanted, given) {
		for _, call := range []*llm.ToolCall{pair.Wanted, pair.Given} {
			if call != nil {
				texts = append(texts, toolspec.Description{Tool: call.Name}.Name())
			}
		}
		if !pair.SameTool() {
			mistake, fault := t.wrongTool(pair)
			ofTools, faults = append(ofTools, mistake), append(faults, fault)
			continue
		}
		count.Right++
		for _, c := range pair.Faults() {
			d := toolspec.Description{Tool: pair.Wanted.Name, Parameter: c.Parameter}
			texts, ofArguments = append(texts, d.Name()), append(ofArguments, d.Subject()+" "+c.Fault)
			faults = append(faults, fmt.Sprintf("%s should be %s, not %s", d.Subject(), cmp.Or(c.Wanted, "left out"), cmp.Or(c.Given, "left out")))
		}
	}
	switch o.Counts = map[string]measure.Count{callsCount: count}; {
	case o.Answer.Problem != "":
		o.Mistake, o.Feedback = mistakeUnusable, o.Answer.Problem
	case faults != nil:
		o.Mistake, o.Feedback = append(ofTools, ofArguments...)[0], strings.Join(faults, "; ")
	default:
		o.Score = 1
	}
	for i, name := range texts {
		if slices.Index(texts, name) == i {
			o.Trace = append(o.Trace, measure.Exchange{Text: name, Asked: words.Labelled(o.Row.Input), Answered: cmp.Or(o.Answer.Text, "[]")})
		}
	}
}

// wrongTool names the mistake in a pair of calls that are not to one tool, and says what was wrong.
func (t toolTask) wrongTool(p toolspec.Pair) (mistake, fault string) {
	if p.Given == nil {
		return p.Wanted.Name + " not called", "it should call " + toolspec.Say(*p.Wanted) + ", and did not"
	}
	given := p.Given.Name
	if _, ok := toolspec.Named(t.tools, given); !ok {
		given += ", which is no tool"
	}
	if p.Wanted == nil {
		return p.Given.Name + " called needlessly", "it should not call " + given
	}
	return p.Wanted.Name + " taken for " + p.Given.Name, "it should call " + toolspec.Say(*p.Wanted) + ", not " + given
}

func (toolTask) Evaluate(outcomes []measure.Outcome) measure.Metrics {
	var right, rows float64
	for _, o := range outcomes {
		if o.Unscored {
			continue
		}
		rows++
		if count, counted := o.Counts[callsCount]; o.Score == 1 || counted && count.Exact() && o.Answer.Problem == "" {
			right++
		}
	}
	return measure.Metrics{"tool_accuracy": stats.Ratio(right, rows), "call_accuracy": wholeRows(outcomes)}
}

func (toolTask) Mutate(s *climb.State) []climb.Move { return move.ForTools(s) }

func (toolTask) Keys() []string { return []string{dataset.Answer} }

func (t toolTask) Check(rows []dataset.Row) error {
	if len(t.tools) == 0 {
		return errors.New("at least one tool is needed")
	}
	for _, row := range rows {
		want := row.Want[dataset.Answer]
		calls := toolspec.Calls(want)
		if calls == nil {
			return fmt.Errorf(`the row on line %d wants %.60q, which is no list of calls: write [{"name": ..., "arguments": {...}}], or [] for no call`, row.Line, want)
		}
		for _, call := range calls {
			if _, ok := toolspec.Named(t.tools, call.Name); !ok {
				return fmt.Errorf("the row on line %d calls %q, which is not one of the task's tools: correct the row, or add the tool", row.Line, call.Name)
			}
		}
	}
	return nil
}

// Shape leaves a prompt that has tools its own wording of them.
func (t toolTask) Shape(p prompt.Prompt, rows []dataset.Row) prompt.Prompt {
	if p.Shape() != prompt.ToolCalls {
		p = prompt.Prompt{Text: p.Text, Turns: p.Turns, Inputs: p.Inputs, Options: p.Options, Schema: p.Schema, AnswerField: p.AnswerField, Tools: t.tools}
	}
	if p.Text == "" && p.Turns == nil && slices.Equal(p.Inputs, []string{llm.RoleSystem, llm.RoleUser}) { // each row has its own system message
		p.Text, p.Turns = "{system}", []prompt.Turn{{Role: llm.RoleUser, Content: "{user}"}}
	}
	const room = 2048 // for the conversation, the reply and longer descriptions
	if need := words.Tokens(value.JSON(p.Tools)) + room; p.Options.ContextSize == 0 && need > llm.DefaultContextSize && !slices.ContainsFunc(rows, offersFewer) {
		p.Options.ContextSize = (need/room + 1) * room
	}
	return withRoom(p, rows, 256)
}

func offersFewer(row dataset.Row) bool {
	return row.Conversation != nil && row.Conversation.Tools != nil
}

// Instruction is empty: the search starts from the tools alone, as an app with no system message sends them.
func (toolTask) Instruction(prompt.Prompt, []dataset.Row, bool) string { return "" }

func (t toolTask) NoModel(_ context.Context, _ *climb.Search, known, rows []dataset.Row) (map[string][]measure.Outcome, error) {
	if len(known) == 0 {
		known = rows
	}
	counts := prompts.LabelCounts(known)
	commonest := slices.MaxFunc(slices.Sorted(maps.Keys(counts)), func(a, b string) int { return counts[a] - counts[b] })
	return map[string][]measure.Outcome{"commonest answer": lists.Map(rows, func(row dataset.Row) measure.Outcome {
		o := measure.Outcome{Row: row, Answer: prompt.Answer{Text: commonest, ToolCalls: toolspec.Calls(commonest)}}
		t.grade(&o)
		return o
	})}, nil
}

// Review points out a server that seems to pass no calls on.
func (toolTask) Review(_ context.Context, s *climb.Search) error {
	if !slices.ContainsFunc(s.Best.Outcomes, func(o measure.Outcome) bool { return len(o.Answer.ToolCalls) > 0 }) && s.Best.Score < 1 {
		s.Note("The model called no tool on any row. Check that it can call tools, and that its server has tool calling turned on: --jinja for llama.cpp, --enable-auto-tool-choice for vLLM.")
	}
	return nil
}
