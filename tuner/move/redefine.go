package move

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/tuner/climb"
	"github.com/prompttune/prompttune/tuner/internal/lists"
)

// redefineMove shows the mutator all the definitions and some wrong rows, and lets it mend those that it blames.
func redefineMove(s *climb.State, definitions climb.Texts) []climb.Move {
	if len(definitions) == 0 || shortlists(s.Best) {
		return nil
	}
	return []climb.Move{editMove("redefine", "", min(2, persistence(s)), func(ctx context.Context, s *climb.State) ([]climb.Edit, error) {
		wrong, right, err := mistakes(ctx, s)
		if err != nil {
			return nil, err
		}
		definitions := slices.DeleteFunc(slices.Clone(definitions), func(text climb.Text) bool { return len(groupRows(wrong, text.Name)) == 0 })
		names := lists.Map(definitions, func(text climb.Text) string { return text.Defines })
		if len(names) == 0 {
			return nil, nil
		}
		b := briefOn(s, mainInstruction(s.Texts), wrong)
		b.Right, b.Labels = groupRows(right, ""), strings.Join(names, ", ")
		schema := fmt.Appendf(nil, `{"type":"object","properties":{"cause":{"type":"string"},"changes":{"type":"array","items":{"type":"object","properties":`+
			`{"name":{"type":"string","enum":%s},"description":{"type":"string"}},"required":["name","description"],"additionalProperties":false}}},"required":["cause","changes"],"additionalProperties":false}`, value.JSON(names))
		reply, err := ask(ctx, s, b, "redefine", 300+80*min(len(names), 2*len(wrong)), schema)
		var edits []climb.Edit
		blamed := valuesOf(reply, "name")
		for i, line := range valuesOf(reply, "description") {
			line = strings.Join(strings.Fields(withoutQuotes(line, "", wrong)), " ")
			if i >= len(blamed) || line == "" {
				continue
			}
			if at := slices.Index(names, blamed[i]); at >= 0 {
				edits = append(edits, definition(s, definitions[at], line))
			}
		}
		if len(edits) > 1 {
			edits = append([]climb.Edit{together(edits)}, edits[:min(len(edits), s.Proposals()-2)]...)
		}
		return edits, err
	})}
}
