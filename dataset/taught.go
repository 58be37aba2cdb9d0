package dataset

import (
	"cmp"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/table/adapter"
	"github.com/prompttune/prompttune/internal/table/columns"
	"github.com/prompttune/prompttune/internal/table/sheet"
)

// Taught holds a model's answers for rows that have none in their file.
type Taught struct {
	By string
	// Labels reports that the answers are labels, whatever they look like.
	Labels bool
	// Rows holds the answers by line.
	Rows map[int]TaughtRow
}

// A TaughtRow is an answer as a cell would hold it: a label, a text, or JSON. Chosen is as [Row.Chosen].
type TaughtRow struct {
	Answer string
	Chosen bool
}

// Gaps are the rows of a file that have no answer.
type Gaps struct {
	// Inputs and InputColumns are as in a [Set].
	Inputs, InputColumns []string
	Rows                 []Row
	// Answered counts the other rows.
	Answered int
}

// FindGaps returns the rows that have a text and no answer. The file need not have a column for answers.
func FindGaps(src *io.SectionReader, name string, opts Options) (gaps Gaps, err error) {
	opts, req, err := opts.resolve()
	if err != nil {
		return gaps, err
	}
	table, err := readTable(src, name, opts, &req)
	if err != nil {
		return gaps, err
	}
	g, err := findAnswerColumns(table, opts.withCalls(&req), req)
	if err != nil {
		return gaps, err
	}
	gaps.Inputs, gaps.InputColumns = g.Names, g.titles(g.Inputs)
	offers := adapter.NewOffers(table)
	for rec, err := range g.fitter.Records {
		switch {
		case err != nil:
			return gaps, err
		case g.IsTotal(table, rec) || blank(rec, g.Inputs):
		case !blank(rec, g.Answers):
			gaps.Answered++
		default:
			row := Row{Line: rec.Line, Input: map[string]string{}, Conversation: offers.Conversation(rec, g.Choice, opts.tools())}
			for j, i := range g.Inputs {
				row.Input[g.Names[j]] = rec.Cells[i]
			}
			gaps.Rows = append(gaps.Rows, row)
		}
	}
	return gaps, nil
}

func blank(rec sheet.Record, at []int) bool {
	return !slices.ContainsFunc(at, func(i int) bool { return strings.TrimSpace(rec.Cells[i]) != "" })
}

// A gappyTable is one in which any number of rows have answers. Its choice has no answer column if the file has none.
type gappyTable struct {
	columns.Choice
	table  *sheet.Table
	fitter *columns.RowFitter
}

// findAnswerColumns takes a column for the answers only if its name, its labels or its gaps show that it is meant for them.
func findAnswerColumns(table *sheet.Table, opts Options, req columns.Request) (g gappyTable, err error) {
	g.table = table
	g.Choice, err = columns.Choose(table, req)
	named := cmp.Or(req.Label, req.Reference) != ""
	if err != nil && named {
		return g, err
	}
	meant := func(i int) bool {
		title := columns.Title(table, i)
		return named || req.Roles[title] == columns.Answer || req.Roles[title] == columns.Label || req.Roles[title] != columns.Predicted && (columns.NamesAnswer(title) ||
			slices.ContainsFunc(opts.Fields, func(field string) bool { return columns.Fold(field) == columns.Fold(title) }) ||
			slices.ContainsFunc(table.Head, func(rec sheet.Record) bool {
				return slices.Contains(req.Labels, strings.TrimSpace(rec.Cells[i])) || len(req.Labels) == 0 && g.Kind == columns.Labels && blank(rec, []int{i})
			}))
	}
	if err != nil || !slices.ContainsFunc(g.Answers, meant) {
		if g.Choice, err = columns.ChooseInputs(table, req); err != nil {
			return g, err
		}
	} else if g.Kind == columns.Spans || len(g.Answers) > 1 && g.Kind != columns.Fields {
		return g, sheet.Errorf("%s holds its answers as spans, or as a column for each label, and a teacher cannot write those: give them as one column of labels or of JSON objects", table.Name)
	}
	g.fitter, err = columns.NewRowFitter(table, g.Choice, opts.ExtraCells)
	return g, err
}

func (g gappyTable) titles(at []int) (titles []string) {
	for _, i := range at {
		titles = append(titles, columns.Title(g.table, i))
	}
	return titles
}

// fill returns the table with the taught answers in it, and completes the request that reads it.
func (t *Taught) fill(table *sheet.Table, opts Options, req *columns.Request) (*sheet.Table, error) {
	g, err := findAnswerColumns(table, opts, *req)
	if err != nil {
		return nil, err
	}
	header, answers := slices.Clone(table.Header), g.Answers
	if t.Labels {
		req.Kind = columns.Labels
	}
	if len(answers) == 0 {
		header = append(header, map[bool]string{true: "label", false: "answer"}[t.Labels])
		title := sheet.Unique(header)[len(header)-1]
		header[len(header)-1], answers = title, []int{len(header) - 1}
		req.Content, req.Roles = g.titles(g.Inputs), maps.Collect(maps.All(req.Roles))
		if req.Roles[title] = columns.Answer; opts.Task == Tools {
			req.Roles[title], req.Reference = columns.Calls, title
		}
	}
	return table.WithRecords(header, func(yield func(sheet.Record, error) bool) {
		for rec, err := range g.fitter.Records {
			if err == nil {
				rec.Cells = append(slices.Clone(rec.Cells[:len(table.Header)]), make([]string, len(header)-len(table.Header))...)
				t.fillRecord(&rec, header, answers, g.Kind == columns.Fields)
			}
			if !yield(rec, err) {
				return
			}
		}
	})
}

func (t *Taught) fillRecord(rec *sheet.Record, header []string, answers []int, byField bool) {
	taught, ok := t.Rows[rec.Line]
	if rec.JSON != nil {
		rec.JSON = append(slices.Clone(rec.JSON), make([]bool, max(0, len(header)-len(rec.JSON)))...)
	}
	if rec.Unanswered = !ok && blank(*rec, answers); !ok {
		return
	}
	if !byField {
		rec.Cells[answers[0]] = taught.Answer
		return
	}
	for _, member := range sheet.Members([]byte(taught.Answer)) {
		if at := slices.IndexFunc(answers, func(i int) bool { return columns.Fold(header[i]) == columns.Fold(member.Name) }); at >= 0 {
			rec.Cells[answers[at]], _ = sheet.CellOf(member.Value)
		}
	}
}
