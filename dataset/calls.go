package dataset

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/table/adapter"
	"github.com/prompttune/prompttune/internal/table/columns"
	"github.com/prompttune/prompttune/internal/table/sheet"
	"github.com/prompttune/prompttune/internal/text/toolspec"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/llm"
)

// A callReader reads answers that are calls to tools.
type callReader struct {
	tools []llm.Tool
	// unknown holds the names of tools that rows call and nobody has described.
	unknown     map[string]bool
	strays      sheet.Lines
	noArguments sheet.Lines
	differing   []string
	// undescribed holds each tool.argument that rows give and the tool does not list.
	undescribed     map[string]bool
	withUndescribed sheet.Lines
}

// newCallReader takes the tools from the options, or else from the rows. Of several under one name it takes the commonest.
func newCallReader(table *sheet.Table, opts Options) (*callReader, error) {
	r := &callReader{tools: opts.tools(), unknown: map[string]bool{}, undescribed: map[string]bool{}}
	if len(r.tools) > 0 {
		return r, nil
	}
	lists, uses, most := adapter.Offers{}, map[string]int{}, map[string]int{}
	for rec, err := range table.Records() {
		if err != nil {
			return nil, err
		}
		tools, err := lists.Read(rec.Tools)
		if err != nil {
			return nil, table.Errorf(rec.Line, "the row's tools cannot be read: %w", err)
		}
		for _, tool := range tools {
			key := value.JSON(tool)
			uses[key]++
			switch at := slices.Index(toolspec.Names(r.tools), tool.Name); {
			case at < 0:
				r.tools = append(r.tools, tool)
			case uses[key] == 1 && !slices.Contains(r.differing, tool.Name):
				r.differing = append(r.differing, tool.Name)
			case uses[key] > most[tool.Name]:
				r.tools[at] = tool
			}
			most[tool.Name] = max(most[tool.Name], uses[key])
		}
		if len(r.tools) > toolspec.MaxTools {
			return nil, table.Errorf(rec.Line, "the rows up to here list over %d different tools, which is the limit: use the rows of one app, or name its tools with --tools", toolspec.MaxTools)
		}
	}
	if len(r.tools) == 0 {
		return nil, sheet.Errorf("the task is tools, and the rows of %s list none: give the file that describes them with --tools", table.Name)
	}
	return r, nil
}

// calls returns a cell's calls, with the tools' own spelling of their names, and a name that is none of theirs.
func (r *callReader) calls(cell string) (calls []llm.ToolCall, unknown string) {
	calls = toolspec.Calls(cell)
	for i, call := range calls {
		tool, ok := toolspec.Named(r.tools, call.Name)
		if at := slices.IndexFunc(r.tools, func(t llm.Tool) bool { return strings.EqualFold(t.Name, call.Name) }); !ok && at < 0 {
			return nil, call.Name
		} else if !ok {
			tool = r.tools[at]
		}
		if calls[i].Name = tool.Name; call.Arguments == nil && toolspec.Parameters(tool) == nil {
			calls[i].Arguments = []byte("{}")
		}
	}
	return calls, ""
}

func (r *callReader) add(line int, cells []string) (bool, error) {
	calls, unknown := r.calls(cells[0])
	if unknown != "" {
		r.strays.Add(line)
		r.unknown[unknown] = true
	}
	r.noArguments.AddIf(slices.ContainsFunc(calls, func(call llm.ToolCall) bool { return call.Arguments == nil }), line)
	r.withUndescribed.AddIf(r.noteUndescribed(calls), line)
	return unknown == "", nil
}

// noteUndescribed reports whether a call has an argument that is none of those that its tool lists.
func (r *callReader) noteUndescribed(calls []llm.ToolCall) (found bool) {
	for _, call := range calls {
		tool, _ := toolspec.Named(r.tools, call.Name)
		var arguments map[string]any
		_ = json.Unmarshal(call.Arguments, &arguments) // a call may have none
		listed := toolspec.Parameters(tool)
		for name, given := range arguments {
			if given != nil && listed != nil && !slices.Contains(listed, name) {
				r.undescribed[call.Name+"."+name], found = true, true
			}
		}
	}
	return found
}

func (r *callReader) finish(s *Set) error {
	unknown := quoteAll(slices.Sorted(maps.Keys(r.unknown)))
	if r.strays.Count >= max(1, s.Len()) {
		return sheet.Errorf("%s has %s with a call to %s, and the tools are %s: give --tools the file that describes the tools that the rows call", s.Name, r.strays, unknown, quoteAll(toolspec.Names(r.tools)))
	}
	s.warnOf(r.strays, "left out %s with a call to a tool that is not described: %s", unknown)
	s.warnOf(r.noArguments, "found %s with a tool and no arguments, so only the choice of tool is scored there; a column called arguments would hold them")
	s.warnOf(r.withUndescribed, "found %s with an argument that its tool does not list, so a model is unlikely to give it: %s; correct the rows or the tool", quoteAll(slices.Sorted(maps.Keys(r.undescribed))))
	if r.differing != nil {
		s.warnf("the rows describe %s in several ways, and the commonest is used; choose with --tools", quoteAll(r.differing))
	}
	s.Task, s.Tools, s.Counts, s.strata = Tools, r.tools, map[string]int{}, make([]int32, s.Len())
	callsOf := func(i int) []llm.ToolCall { calls, _ := r.calls(s.cells.at(i, len(s.Inputs))); return calls }
	s.want = func(i int) map[string]string { return map[string]string{Answer: toolspec.JSON(callsOf(i))} }
	names := toolspec.Names(r.tools)
	for i := range s.Len() {
		called := strings.Split(toolspec.Called(callsOf(i)), " + ")
		for _, name := range called {
			s.Counts[name]++
		}
		s.strata[i] = int32(1 + slices.Index(names, called[0]))
	}
	if s.Counts[toolspec.NoCall] == s.Len() {
		s.warnf(`no row calls a tool, so a model that never calls one gets every row right; the calls belong in the assistant's "tool_calls", or in a column called tool`)
	}
	return nil
}

// tools returns the tools that the rows are for, if they are known beforehand.
func (o Options) tools() []llm.Tool {
	if len(o.Tools) > 0 {
		return o.Tools
	}
	return o.Like.Tools
}

// withCalls returns the options for a table whose answers were found to be calls, and points the request at those.
func (o Options) withCalls(req *columns.Request) Options {
	for title, role := range req.Roles {
		if role == columns.Calls {
			o.Task, req.Kind, req.Label, req.Reference = Tools, columns.Texts, "", title
		}
	}
	return o
}
