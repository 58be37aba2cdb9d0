package move

import (
	"context"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/text/toolspec"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/tuner/climb"
	"github.com/prompttune/prompttune/tuner/measure"
)

// ForTools returns the moves for a prompt that calls tools. After any edit the server must read all
// the tools again, so each move changes as many descriptions as it can at once.
func ForTools(s *climb.State) []climb.Move {
	if s.Settings.Classic {
		return []climb.Move{Rewrite()}
	}
	var first, later []climb.Move
	for _, text := range s.Texts.OfKind(climb.Instruction) {
		first, later = callingMove(s, text), slices.Concat(rewriteMove(s, text), ruleMove(text))
	}
	descriptions := s.Texts.OfKind(climb.ToolDescription, climb.ParameterDescription)
	return slices.Concat(first, contrastMove(s), redefineMove(s, descriptions), later, mergeMove(s), examplesMove(s))
}

// callingMove tells the model when to call and what to leave out, where it often declines a call or invents an argument.
func callingMove(s *climb.State, text climb.Text) []climb.Move {
	often := func(kind string) bool {
		return s.Replies(func(all []measure.Outcome) bool {
			return 10*len(slices.DeleteFunc(measure.Mistakes(all), func(o measure.Outcome) bool { return !strings.HasSuffix(o.Mistake, kind) })) >= len(all)
		})
	}
	var lines []string
	switch mayDecline := slices.ContainsFunc(s.Learn, func(row dataset.Row) bool { return len(toolspec.Calls(wanted(row))) == 0 }); {
	case !often("not called") && !often("unusable reply"):
	case mayDecline:
		lines = append(lines, "If a tool fits the request, call it at once. Do not ask a question first.")
	default:
		lines = append(lines, "Answer every request by calling the tool that fits it best. Never reply in words, and never ask a question first.")
	}
	if often("invented") {
		lines = append(lines, "Give an optional argument only if the request states its value. Leave all others out.")
	}
	if lines = slices.DeleteFunc(lines, func(line string) bool { return words.Contains(text.Body, line) }); len(lines) == 0 {
		return nil
	}
	return []climb.Move{editMove("calling", text.Name, 1, func(_ context.Context, s *climb.State) ([]climb.Edit, error) {
		return []climb.Edit{addition(s.Texts, text.Name, strings.Join(lines, " "), "calling")}, nil
	})}
}

// contrastMove describes each tool that is chosen wrongly anew: from the requests that want it, and beside the tool that it is most mixed up with.
func contrastMove(s *climb.State) []climb.Move {
	const most = 12
	tools, mixUps := s.Texts.OfKind(climb.ToolDescription), map[string]map[string]int{}
	total := map[string]int{}
	for _, pair := range s.Confusions() {
		for i, name := range pair {
			if mixUps[name] == nil {
				mixUps[name] = map[string]int{}
			}
			mixUps[name][pair[1-i]]++
			total[name]++
		}
	}
	confused := slices.DeleteFunc(slices.Clone(tools), func(tool climb.Text) bool { return total[tool.Defines] == 0 })
	if slices.SortStableFunc(confused, func(a, b climb.Text) int { return total[b.Defines] - total[a.Defines] }); len(confused) == 0 || s.Tries("describe") > len(tools)/most {
		return nil
	}
	return []climb.Move{editMove("describe", "", 1, func(ctx context.Context, s *climb.State) (edits []climb.Edit, _ error) {
		for _, tool := range confused[:min(most, len(confused))] {
			b := brief{Name: tool.Defines, Text: tool.Body, Groups: []rowGroup{{tool.Defines, samplesOf(s, tool)}}, Feedback: s.Feedback}
			counts := mixUps[tool.Defines]
			if other := slices.MaxFunc(tools, func(a, b climb.Text) int { return counts[a.Defines] - counts[b.Defines] }); counts[other.Defines] > 0 {
				rows := samplesOf(s, other)
				b.Other, b.Groups = other.Defines, append(b.Groups, rowGroup{other.Defines, rows[:(len(rows)+1)/2]})
			}
			if len(b.Groups[0].Rows) == 0 {
				continue
			}
			line, err := sentence(ctx, s, b, "tool", "description")
			if err != nil {
				return nil, err
			}
			if line != "" {
				edits = append(edits, definition(s, tool, line))
			}
		}
		return []climb.Edit{together(edits)}, nil
	})}
}
