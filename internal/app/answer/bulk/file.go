// Package bulk answers every row of a file with a prompt, and writes the file
// again with the answers. It holds only the rows in flight in memory.
package bulk

import (
	"encoding/json"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app/spec/ownprompt"
	"github.com/prompttune/prompttune/internal/table/adapter"
	"github.com/prompttune/prompttune/internal/table/columns"
	"github.com/prompttune/prompttune/internal/table/sheet"
	"github.com/prompttune/prompttune/internal/text/fieldtype"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/prompt"
)

// A File is a table whose rows a prompt can answer.
type File struct {
	Name string
	// Rows counts them, and Columns names the column of each of the prompt's Inputs.
	Rows            int
	Columns, Inputs []string
	Format          string
	Warnings        []string

	prompt prompt.Prompt
	table  *sheet.Table
	choice columns.Choice
	fitter *columns.RowFitter
	offers *adapter.Offers
	width  int // of the widest row
}

// Open reads through a file once, so that a fault in it shows before any row is paid for.
func Open(src *io.SectionReader, name string, opts dataset.Options, p prompt.Prompt) (*File, error) {
	req := columns.Request{Content: opts.ContentColumns, Inputs: p.InputNames(), Usual: opts.UsualColumns, Labels: p.LabelNames(), Fields: p.FieldNames(), Template: ownprompt.Template(p)}
	table, roles, err := adapter.Read(src, name, sheet.Options{
		Sheet: opts.Sheet, Separator: opts.Separator, Encoding: opts.Encoding, Quotes: opts.Quotes,
		HeaderLine: opts.HeaderLine, NoHeader: opts.NoHeader, Known: req.Known, Labels: p.LabelNames(),
	}, columns.Request{Content: req.Content, Inputs: req.Inputs, Label: opts.LabelColumn, Reference: opts.ReferenceColumn, Calls: len(p.Tools) > 0, Traffic: p.Traffic}, adapter.ForInputs)
	if err != nil {
		return nil, err
	}
	req.Roles = roles
	f := &File{Name: name, Inputs: p.InputNames(), prompt: p, table: table, Format: table.Format, offers: adapter.NewOffers(table)}
	if f.choice, err = columns.ChooseInputs(table, req); err != nil {
		return nil, err
	}
	if f.fitter, err = columns.NewRowFitter(table, f.choice, opts.ExtraCells); err != nil {
		return nil, err
	}
	f.Warnings = slices.Concat(table.Warnings, f.choice.Warnings)
	for _, i := range f.choice.Inputs {
		f.Columns = append(f.Columns, columns.Title(table, i))
	}
	for rec, err := range f.fitter.Records {
		if err != nil {
			return nil, err
		}
		f.Rows, f.width = f.Rows+1, max(f.width, len(rec.Cells))
	}
	return f, nil
}

func (f *File) values(rec sheet.Record) prompt.Values {
	values := prompt.Values{}
	for j, i := range f.choice.Inputs {
		values[f.choice.Names[j]] = rec.Cells[i]
	}
	return f.offers.Conversation(rec, f.choice, f.prompt.Tools).With(values)
}

// copyTo writes every row with the answer that answerFor gives it. The caller commits or discards the result.
func (f *File) copyTo(path string, keep []string, answerFor func(sheet.Record) (prompt.Answer, error)) (*sheet.Writer, error) {
	w, err := f.table.CreateLike(path, f.header(), keep...)
	if err != nil {
		return nil, err
	}
	for rec, err := range f.fitter.Records {
		var answer prompt.Answer
		if err == nil {
			answer, err = answerFor(rec)
		}
		if err == nil {
			err = w.Copy(rec, f.width, answerCells(f.prompt, answer)...)
		}
		if err != nil {
			w.Discard()
			return nil, err
		}
	}
	return w, nil
}

// header returns the file's own names, and then those of the answer's columns.
func (f *File) header() []string {
	header := append(slices.Clone(f.table.Header), make([]string, f.width-len(f.table.Header))...)
	if strings.Join(header, "") == "" {
		header = sheet.Unique(header)
	}
	added := []string{"answer"}
	if f.prompt.Shape() == prompt.FieldValues {
		added = f.prompt.FieldNames()
	} else if f.prompt.Shape() == prompt.ToolCalls {
		added = []string{"tool_calls"}
	}
	if added = append(added, "confidence"); f.prompt.CanBeUnsure() {
		added = append(added, "stage", "unsure")
	}
	if _, embeds := embeddingSource(f.prompt); embeds {
		added = append(added, "truncated")
	}
	if f.prompt.Reasons() {
		added = append(added, "reason")
	}
	if f.prompt.HasOwnFormat() {
		added = append(added, "reply")
	}
	for _, name := range append(added, "problem") {
		for slices.ContainsFunc(header, func(other string) bool { return strings.EqualFold(strings.TrimSpace(other), name) }) {
			name = "predicted_" + name
		}
		header = append(header, name)
	}
	return header
}

// answerCells returns a row's cells for the columns that header adds.
func answerCells(p prompt.Prompt, a prompt.Answer) []any {
	var cells []any
	switch {
	case a.Problem != "":
		cells = make([]any, max(1, len(p.Fields)))
	case p.Shape() == prompt.FieldValues:
		for _, field := range p.Fields {
			cells = append(cells, FieldValue(field, a.Fields[field.Name]))
		}
	case p.Shape() == prompt.ToolCalls:
		cells = append(cells, json.RawMessage(value.JSON(a.ToolCalls)))
	case p.Shape() == prompt.OneLabel:
		cells = append(cells, a.Label)
	case p.Shape() == prompt.SeveralLabels:
		cells = append(cells, json.RawMessage(value.JSON(a.Labels)))
	default:
		cells = append(cells, a.Text)
	}
	var confidence, stage, unsure, problem any
	if a.Confidence != nil {
		confidence = math.Round(*a.Confidence*1e4) / 1e4
	}
	if a.Problem != "" {
		problem = a.Problem
	} else {
		stage, unsure = a.Stage, a.Unsure
	}
	if cells = append(cells, confidence); p.CanBeUnsure() {
		cells = append(cells, stage, unsure)
	}
	if _, embeds := embeddingSource(p); embeds {
		cells = append(cells, a.Truncated)
	}
	if p.Reasons() {
		cells = append(cells, a.Reason)
	}
	if p.HasOwnFormat() {
		cells = append(cells, a.Reply)
	}
	return append(cells, problem)
}

// FieldValue returns an extracted value as it is written in JSON: with its field's type, or
// where there is none, null if it is absent, a list or an object if it is nested, and else a string.
func FieldValue(field prompt.Field, v string) any {
	typed := fieldtype.Of(field.Type).JSON(v)
	switch number, err := strconv.ParseFloat(typed, 64); {
	case err == nil && value.JSON(number) == typed: // a workbook keeps it as a number
		return number
	case typed == "true" || typed == "false":
		return typed == "true"
	case typed != "null" && typed[0] != '"':
		return json.RawMessage(typed)
	case v == "":
		return nil
	case value.Nested(v):
		return json.RawMessage(v)
	}
	return v
}
