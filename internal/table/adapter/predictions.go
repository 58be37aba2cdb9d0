package adapter

import (
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/table/columns"
	"github.com/prompttune/prompttune/internal/table/sheet"
)

// predictions recognises a file that our own run --data wrote, by the columns that it adds after the answer.
func predictions(t *sheet.Table) *format {
	roles := columns.Roles{}
	names := first(t).names()
	base := func(name string) string { return strings.ReplaceAll(name, "predicted_", "") }
	var found []string
	for len(names) > 0 && !slices.Contains(found, "confidence") && slices.Contains([]string{"confidence", "problem", "stage", "unsure", "reason", "reply"}, base(names[len(names)-1])) {
		last := names[len(names)-1]
		roles[last], found, names = columns.Ignored, append(found, base(last)), names[:len(names)-1]
	}
	if !slices.Contains(found, "confidence") || !slices.Contains(found, "problem") || len(names) < 2 {
		return nil
	}
	f := &format{name: "predictions", roles: roles}
	for _, name := range names {
		if name != base(name) || name == "answer" && name == names[len(names)-1] {
			roles[name] = columns.Predicted
		}
	}
	if base(names[len(names)-1]) != "answer" {
		f.warning = "run --data wrote this file, so its last fields are a model's predictions; unless a person has checked them, a score only says how often the new answers agree with that model"
	}
	return f
}
