package tune

import (
	"cmp"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/text/template"
	"github.com/prompttune/prompttune/internal/text/traffic"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
)

// fitTraffic has the versions of a run on an app's log remember its requests and replies. With no other start, the app's own prompt is the start.
func fitTraffic(a app.App, req *Settings, set *dataset.Set) {
	start, form := &req.Plan.Start, cmp.Or(set.Traffic, req.Plan.Start.Traffic)
	if start.Traffic = nil; form == nil || len(form.InputRoles()) != len(set.Inputs) {
		return
	}
	start.Traffic, req.Spec.Search.Unanswerable = form, form.Unlike
	if remarks := form.Reply.Named(traffic.HoldsRemark); remarks != nil {
		a.Warnf("the replies' %q is taken for the model's reasoning: it is not learnt, and is empty in the replies of serve --route", remarks[0])
	}
	if req.Spec.From != "" || start.Text != "" || start.Turns != nil || !form.HasText() {
		return
	}
	a.Notef("note: the search starts from the part of the requests that stays the same")
	var turns []prompt.Turn
	names := set.Inputs
	for _, m := range form.Messages {
		text := template.Escape(m.Fixed[0], set.Inputs)
		for _, fixed := range m.Fixed[1:] {
			text, names = text+"{"+names[0]+"}"+template.Escape(fixed, set.Inputs), names[1:]
		}
		if m.Role == llm.RoleTool {
			m.Role = llm.RoleUser
		}
		turns = append(turns, prompt.Turn{Role: m.Role, Content: text})
	}
	if len(turns) == 1 || turns[0].Role == llm.RoleSystem {
		start.Text, turns = turns[0].Content, turns[1:]
	}
	if last := len(turns) - 1; last >= 0 && turns[last].Role == llm.RoleAssistant { // the start of the reply, written for the model
		turns = turns[:last]
	}
	onlyInput := len(turns) == 1 && len(set.Inputs) == 1 && strings.TrimSpace(turns[0].Content) == "{"+set.Inputs[0]+"}"
	if start.Inputs = slices.Clone(set.Inputs); !onlyInput && len(turns) > 0 {
		start.Turns = turns
	}
	if slices.Equal(start.Inputs, []string{prompt.Content}) {
		start.Inputs = nil
	}
}
