package screen

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/cli/term"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/tuner/refine"
)

// RefineRun shows a stored refine run.
func (p *Printer) RefineRun(run runlog.Run, r refine.Result) {
	p.RunHeading(run)
	p.blank()
	several := slices.ContainsFunc(r.Steps, func(step refine.Step) bool { return step.Draft > 1 })
	for _, step := range r.Steps {
		p.refineStep(step, several)
	}
	if len(r.Steps) > 0 { // a run that was killed has its replies, but no steps until it is resumed
		p.RefineUsage(run.ID, r)
	}
}

// refineStep shows a step of a refine run. Drafts are numbered if a round has several.
func (p *Printer) refineStep(step refine.Step, several bool) {
	const toolWidth = 200
	label := fmt.Sprintf("Round %d, %s", step.Round, step.Role)
	if several && step.Draft > 0 {
		label += fmt.Sprintf(", draft %d", step.Draft)
	}
	switch {
	case step.Role == refine.RoleCritic:
		verdict, colour := p.verdictOf(*step.Critique)
		p.say("", colour, "%s: %s", label, verdict)
		p.say(indent, plain, "%s", step.Feedback)
	case step.Role == refine.RoleUser:
		p.say("", p.style.Bold, "%s: %s", label, cmp.Or(step.Text, "accepted"))
	case step.Failed:
		p.say("", p.style.Yellow, "%s %s: %s", label, step.Calls[0].Name, term.Line(step.Text, toolWidth))
	case step.Role == refine.RoleTool:
		p.say("", p.style.Dim, "%s %s: %s", label, step.Calls[0].Name, term.Line(step.Text, toolWidth))
	case len(step.Calls) > 0:
		for _, call := range step.Calls {
			p.say("", p.style.Dim, "%s calls %s %s", label, call.Name, term.Line(string(call.Arguments), toolWidth))
		}
	default:
		p.say("", p.style.Bold, "%s:", label)
		p.quote(step.Text)
	}
}

func (p *Printer) verdictOf(c refine.Critique) (string, paint) {
	scored := ""
	if c.Score > 0 {
		scored = fmt.Sprintf(" (score %.2f)", c.Score)
	}
	switch {
	case c.Accepted:
		return "accepted" + scored, p.style.Green
	case c.Unusable:
		return "no usable critique, so not accepted", p.style.Red
	case c.NeedsInput:
		return "needs your input", p.style.Yellow
	}
	return "not accepted" + scored, p.style.Yellow
}

// RefineUsage ends the trace of a refine run with its rounds and cost.
func (p *Printer) RefineUsage(run string, r refine.Result) {
	parts := []string{say.Count(r.Iterations, "round"), say.Count(r.Usage.Calls, "call")}
	if r.Usage.Cached > 0 {
		parts = append(parts, say.Number(r.Usage.Cached)+" from the cache")
	}
	if r.Usage.ToolCalls > 0 {
		parts = append(parts, say.Count(r.Usage.ToolCalls, "tool call"))
	}
	p.blank()
	p.say("", p.style.Dim, "Run %s: %s, %s.", run, strings.Join(parts, ", "), say.Count(r.Usage.Tokens, "token"))
}

// RefineStop says why a refine run has no accepted draft.
func RefineStop(r refine.Result) string {
	switch r.StopReason {
	case refine.StopNeedsInput:
		for _, step := range r.Steps {
			if step.Round == r.Iterations && step.Critique != nil && step.NeedsInput {
				return "the critic needs your input"
			}
		}
		return "the same fault keeps coming back"
	case refine.StopCalls:
		return "the calls are used up"
	case refine.StopTokens:
		return "the tokens are used up"
	}
	return "the rounds are used up"
}
