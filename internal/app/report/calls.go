package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/internal/text/toolspec"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/tuner"
)

// noSuchTool heads the calls to names that no tool has.
const noSuchTool = "(no such tool)"

// addCalls sorts the calls by the tool wanted and the tool called, and says how each argument fared in the calls to the right tool.
func (out *Measure) addCalls(tools []llm.Tool, m tuner.Measure) {
	matrix := &Matrix{Kind: "tool", Labels: append(toolspec.Names(tools), toolspec.NoCall)}
	placeOf := func(call *llm.ToolCall) int {
		name := toolspec.NoCall
		if call != nil {
			name = call.Name
		}
		if at := slices.Index(matrix.Labels, name); at >= 0 {
			return at
		} else if len(matrix.Labels) == len(tools)+1 {
			matrix.Labels = append(matrix.Labels, noSuchTool)
		}
		return len(tools) + 1
	}
	const unusable = -1
	type cell struct{ wanted, given int }
	cells, arguments, missing, needless := map[cell]Places{}, argumentTable{}, 0, 0
	for i, o := range m.Outcomes {
		pairs := toolspec.Compare(tools, toolspec.Calls(o.Row.Want[dataset.Answer]), o.Answer.ToolCalls)
		if pairs == nil {
			pairs = []toolspec.Pair{{}}
		}
		for _, pair := range pairs {
			at := cell{placeOf(pair.Wanted), placeOf(pair.Given)}
			switch {
			case o.Answer.Problem != "":
				at.given, matrix.Unusable = unusable, true
			case pair.Wanted != nil && pair.Given == nil:
				missing++
			case pair.Wanted == nil && pair.Given != nil:
				needless++
			}
			cells[at] = append(cells[at], i)
			arguments.add(i, pair)
		}
	}
	matrix.Totals = make([]int, len(matrix.Labels))
	for range matrix.Labels {
		matrix.Cells = append(matrix.Cells, map[int]Places{})
	}
	for at, rows := range cells {
		if at.given == unusable {
			at.given = len(matrix.Labels)
		}
		matrix.Cells[at.wanted][at.given] = rows
		matrix.Totals[at.wanted] += len(rows)
	}
	out.Matrix, out.Fields = matrix, arguments.table()
	out.WholeRows = fmt.Sprintf("%s of the rows have the right tools (tool_accuracy), and %s every argument too (call_accuracy). Missing: %s. Made up, where none was wanted: %s.",
		Percent(m.Metrics["tool_accuracy"]), Percent(m.Metrics["call_accuracy"]), say.Count(missing, "call"), say.Count(needless, "call"))
}

// An argumentTable holds, for each tool's argument, the rows with each fault, or "" for none.
type argumentTable map[string]map[string]Places

func (t argumentTable) add(row int, pair toolspec.Pair) {
	for _, c := range pair.Arguments {
		name := pair.Wanted.Name + "." + c.Parameter
		if t[name] == nil {
			t[name] = map[string]Places{}
		}
		t[name][c.Fault] = append(t[name][c.Fault], row)
	}
}

// table returns the arguments that went wrong, those with the most mistakes first, or nil.
func (t argumentTable) table() *FieldTable {
	table, mistakes := &FieldTable{Kind: "argument", Kinds: []string{"missed", "made up", "wrong value"}}, map[string]int{}
	for _, name := range slices.Sorted(maps.Keys(t)) {
		field := Field{Name: name, Mistakes: []Places{t[name][toolspec.Missed], t[name][toolspec.Invented], t[name][toolspec.Wrong]}}
		right := len(t[name][""])
		if mistakes[name] = len(slices.Concat(field.Mistakes...)); mistakes[name] > 0 {
			field.Accuracy = float64(right) / float64(right+mistakes[name])
			table.Rows = append(table.Rows, field)
		}
	}
	if table.Rows == nil {
		return nil
	}
	slices.SortStableFunc(table.Rows, func(a, b Field) int { return cmp.Compare(mistakes[b.Name], mistakes[a.Name]) })
	return table
}
