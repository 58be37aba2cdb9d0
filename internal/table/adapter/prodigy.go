package adapter

import (
	"cmp"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/table/columns"
	"github.com/prompttune/prompttune/internal/table/sheet"
)

// prodigy reads what db-out writes: a task on each line, which was accepted, rejected or ignored.
func prodigy(t *sheet.Table) *format {
	r := first(t)
	if !slices.Contains([]string{"accept", "reject", "ignore"}, r.get("answer")) || !r.has("_input_hash", "_task_hash", "_view_id", "accept", "spans", "label") {
		return nil
	}
	// Where every task asks about the same label, rejecting it is an answer too.
	oneLabel := !slices.ContainsFunc(t.Head, func(rec sheet.Record) bool { return rowOf(t, rec).get("label") != r.get("label") })
	return &format{name: "Prodigy", convert: func(task row) item {
		it := item{cells: task.without("label", "accept", "spans", "user_input")}
		for i, c := range it.cells {
			if strings.HasPrefix(c.name, "_") || slices.Contains([]string{"answer", "options", "config", "tokens", "meta", "score", "priority", "versions", "sessions", "view_id", "flagged"}, c.name) {
				it.cells[i].role = columns.Ignored
			}
		}
		if hash := task.get("_input_hash"); hash != "" {
			it.key = hash + task.get("text")
		}
		label, answer := task.get("label"), task.get("answer")
		asksLabel := label != "" && task.get("accept") == "" && task.get("user_input") == "" && !strings.Contains(task.get("_view_id"), "manual")
		var a annotation
		switch {
		case answer == "reject" && asksLabel && oneLabel:
			a.cells = row{labelsCell("label", []string{"not " + label})}
		case answer != "accept":
			it.skipped = "the task was rejected or ignored"
			return it
		case asksLabel && oneLabel:
			a.cells = row{labelsCell("label", []string{label})}
		case asksLabel:
			a = annotation{row{labelsCell("label", []string{label})}, "by " + task.get("_annotator_id", "_session_id")}
		default:
			if task.get("accept") != "" {
				a.cells = append(a.cells, labelsCell("accept", prodigyChoices(task)))
			}
			for _, c := range task {
				if c.name == "spans" && len(list(c.text)) > 0 || c.name == "user_input" && c.text != "" {
					a.cells = append(a.cells, c)
				}
			}
			// Where spans are accepted one by one, each task holds only a part of the answer.
			if view := task.get("_view_id"); len(a.cells) == 1 && a.cells[0].name == "spans" && !strings.Contains(view, "manual") && view != "blocks" && view != "review" {
				a.by = "spans"
			}
		}
		it.annotations = []annotation{a}
		return it
	}}
}

// prodigyChoices returns the options chosen: their ids, or their texts if the ids are numbers.
func prodigyChoices(task row) (labels []string) {
	texts := map[string]string{}
	for _, c := range list(task.get("options")) {
		option := object(c.text)
		if id, _ := option.find("id"); id.json {
			texts[id.text] = option.get("text")
		}
	}
	for _, id := range list(task.get("accept")) {
		labels = append(labels, cmp.Or(texts[id.text], id.text))
	}
	return labels
}
