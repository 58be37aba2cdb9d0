// Package adapter turns nested JSON, chat messages and the files that labelling tools export into plain tables.
// Each tool has one file here, which says how to recognise its export and read a row of it.
package adapter

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/table/columns"
	"github.com/prompttune/prompttune/internal/table/sheet"
	"github.com/prompttune/prompttune/llm"
)

// A format is one tool's export.
type format struct {
	name string
	// convert reads a row. It is nil if the rows are plain, and roles is all that the format adds.
	convert func(row) item
	roles   columns.Roles
	// nested reports that the inputs are not columns of the file itself.
	nested bool
	// writable reports that a row reads the same once a cell of it is changed, or a column added, in the file itself.
	writable bool
	// warning and refusal apply where the answers are wanted.
	warning, refusal string
}

// An item is a row of an export, taken apart.
type item struct {
	cells row
	// annotations holds what each annotator answered.
	annotations []annotation
	// skipped says why there is none, as in "cancelled".
	skipped string
	// key is shared by rows that are annotations of one text.
	key string
	// tools is the JSON of those that the row was offered.
	tools string
}

type annotation struct {
	cells row
	// by is set where one annotator's labels are spread over several annotations.
	by string
}

// answered returns an item with one annotation of one cell.
func answered(cells row, answer cell) item {
	return item{cells: cells, annotations: []annotation{{cells: row{answer}}}}
}

// detectors are tried in order. Each returns nil for a table that is not in its format.
var detectors = []func(*sheet.Table) *format{
	predictions, labelStudio, labelStudioFlat, prodigy, argilla, argillaRecords, promptfoo, langfuse, jira, huggingFace, doccano,
}

// A Use says what a table is read for.
type Use int

// The uses of a table.
const (
	// ForAnswers makes one row of all the annotations of a text.
	ForAnswers Use = iota
	// ForInputs keeps every row, and the file's own columns if the inputs are among them.
	ForInputs
)

// Read is [sheet.Read] followed by [Apply]. It also reads fastText's lines, which are no table.
func Read(src *io.SectionReader, name string, opts sheet.Options, req columns.Request, use Use) (*sheet.Table, columns.Roles, error) {
	f := fastText(src, &opts)
	t, err := sheet.Read(src, name, opts)
	if err != nil {
		return nil, nil, err
	}
	if f != nil {
		return f.apply(t, req, use)
	}
	return Apply(t, req, use)
}

// Apply returns an export as a plain table, with what its format says of the columns, and with a
// column for each path that req names. Any other table comes back as it is.
func Apply(t *sheet.Table, req columns.Request, use Use) (*sheet.Table, columns.Roles, error) {
	var f *format
	for i := 0; f == nil && !req.Calls && i < len(detectors); i++ {
		f = detectors[i](t)
	}
	if f != nil && f.convert != nil {
		return f.apply(t, req, use)
	}
	inner := nested(t, req, use)
	if inner == nil && len(askedPaths(t, req, first(t).names())) > 0 {
		inner = &format{name: "nested", nested: true, writable: true, convert: func(r row) item { return item{cells: r} }}
	}
	if inner != nil && f != nil {
		inner.name, inner.roles, inner.warning = f.name, f.roles, cmp.Or(f.warning, inner.warning)
	}
	if f = cmp.Or(inner, f); f == nil {
		return t, nil, nil
	}
	return f.apply(t, req, use)
}

func (f *format) apply(t *sheet.Table, req columns.Request, use Use) (*sheet.Table, columns.Roles, error) {
	if f.refusal != "" && use == ForAnswers {
		return nil, nil, sheet.Errorf("%s %s", t.Name, f.refusal)
	}
	if t.Format = f.name + ", " + t.Format; f.warning != "" && use == ForAnswers {
		t.Warnings = append(t.Warnings, f.warning)
	}
	if f.convert == nil {
		return t, f.roles, nil
	}
	c := &conversion{format: f, source: t, use: use, content: req.Content}
	err := c.findColumns()
	if c.paths = askedPaths(t, req, c.header); err == nil && len(c.paths) > 0 {
		err = c.findColumns()
	}
	if err != nil {
		return nil, nil, err
	}
	if use == ForInputs && !f.nested && len(c.paths) == 0 {
		return t, c.roles, nil
	}
	if use == ForAnswers {
		if err := c.warn(); err != nil {
			return nil, nil, err
		}
	}
	plain, err := t.WithRecords(c.header, func(yield func(sheet.Record, error) bool) { c.records(func(string, int) {}, yield) })
	return plain, c.roles, err
}

// A conversion lays an export's items out in columns: their own cells, and then one for each question.
type conversion struct {
	*format
	source *sheet.Table
	use    Use
	// content holds the inputs that were asked for, and paths all that was asked for and is no column of the format's.
	content, paths []string

	header    []string
	roles     columns.Roles
	place     map[string]int // of the items' own cells
	questions map[string]*question
	asked     []*question      // in order
	texts     map[string]*text // by key
}

// A text gathers the annotations of rows that share a key.
type text struct {
	line        int // of the first
	annotations []annotation
}

func (c *conversion) items(visit func(rec sheet.Record, it item) bool) error {
	for rec, err := range c.source.Records() {
		if err != nil {
			return err
		}
		if len(rec.Cells) > len(c.source.Header) {
			return c.source.Errorf(rec.Line, "the row has %d cells and the header %d: put quotes around a text that holds %q", len(rec.Cells), len(c.source.Header), c.source.Separator)
		}
		it := c.convert(rowOf(c.source, rec))
		for i, cell := range it.cells {
			if cell.role == columns.Input {
				it.cells[i] = cell.messageText()
			}
		}
		for _, path := range c.paths {
			it.cells = withPath(it.cells, rowOf(c.source, rec), path)
		}
		if kind := c.notText(it); kind != "" {
			return c.source.Errorf(rec.Line, "a message has a part that is not text (%s), and pictures, sound and files cannot be sent to the model: remove such parts or rows, or name the path of the text alone with --content-column", kind)
		} else if !visit(rec, it) {
			break
		}
	}
	return nil
}

// notText names a part of an input or an answer that is not text, if there is one.
func (c *conversion) notText(it item) string {
	for _, cell := range it.cells {
		if cell.notText != "" && (len(c.content) == 0 && (cell.role == columns.Input || columns.NamesInput(cell.name)) || cell.named(c.content...) || cell.named(c.paths...)) {
			return cell.notText
		}
	}
	for _, a := range it.annotations {
		if i := slices.IndexFunc(a.cells, func(answer cell) bool { return answer.notText != "" }); i >= 0 && c.use == ForAnswers {
			return a.cells[i].notText
		}
	}
	return ""
}

func (c *conversion) findColumns() error {
	c.header, c.asked, c.roles, c.place, c.questions, c.texts = nil, nil, columns.Roles{}, map[string]int{}, map[string]*question{}, map[string]*text{}
	var own row
	err := c.items(func(rec sheet.Record, it item) bool {
		for _, cell := range it.cells {
			if _, ok := c.place[cell.name]; !ok {
				c.place[cell.name], own = len(own), append(own, cell)
			}
		}
		if it.key != "" && c.use == ForAnswers {
			if c.texts[it.key] == nil {
				c.texts[it.key] = &text{line: rec.Line}
			}
			c.texts[it.key].annotations = append(c.texts[it.key].annotations, it.annotations...)
		}
		c.noteQuestions(it.annotations)
		return len(own)+len(c.asked) <= sheet.MaxColumns // the table refuses more
	})
	for _, text := range c.texts { // only now are one annotator's labels together
		c.noteQuestions(text.annotations)
	}
	for _, cell := range own {
		if c.questions[cell.name] != nil && columns.NamesAnswer(cell.name) {
			cell.name = "imported_" + cell.name
		}
		c.header, c.roles[cell.name] = append(c.header, cell.name), cmp.Or(cell.role, c.format.roles[cell.name])
	}
	for _, q := range c.asked {
		name := q.name
		if slices.Contains(c.header, name) {
			name = "annotated_" + name
		}
		c.header, c.roles[name] = append(c.header, name), q.role
	}
	return err
}

// records yields the plain rows, and tells note of each that was not read as it stands.
func (c *conversion) records(note func(format string, line int), yield func(sheet.Record, error) bool) {
	err := c.items(func(from sheet.Record, it item) bool {
		line, places := from.Line, make([]*sheet.Place, len(c.header))
		if first := c.texts[it.key]; first != nil && first.line != line {
			return true
		} else if first != nil {
			it.annotations = first.annotations
		}
		rec := sheet.Record{Line: line, Cells: make([]string, len(c.header)), JSON: make([]bool, len(c.header)), Unanswered: len(it.annotations) == 0 && len(c.asked) > 0, Tools: it.tools}
		for _, cell := range it.cells {
			at := c.place[cell.name]
			rec.Cells[at], rec.JSON[at], places[at] = cell.text, cell.json, cell.place
			if turns := cell.messages(); turns != nil {
				if rec.Turns == nil {
					rec.Turns = map[int][]llm.Message{}
				}
				rec.Turns[at] = turns
			}
		}
		if rec.Unanswered && it.skipped != "" {
			note("found %s with no answer to use, as "+it.skipped, line)
		}
		for i, q := range c.asked {
			answer, agreement := q.decide(it.annotations)
			rec.Cells[len(c.place)+i], rec.JSON[len(c.place)+i] = answer.text, answer.json || answer.text == ""
			if places[len(c.place)+i] = answer.place; agreement != "" {
				note(fmt.Sprintf("annotators disagree on %q in %%s; %s", strings.ReplaceAll(q.name, "%", "%%"), agreement), line)
				rec.Unanswered = rec.Unanswered || answer.text == ""
			}
		}
		if c.writable {
			rec.From, rec.Places = &from, places
		}
		return yield(rec, nil)
	})
	if err != nil {
		yield(sheet.Record{}, err)
	}
}

// warn adds a warning for each kind of note.
func (c *conversion) warn() (err error) {
	var formats []string
	rows := map[string]*sheet.Lines{}
	c.records(func(format string, line int) {
		if rows[format] == nil {
			rows[format], formats = &sheet.Lines{}, append(formats, format)
		}
		rows[format].Add(line)
	}, func(_ sheet.Record, failed error) bool { err = failed; return true })
	for _, format := range formats {
		c.source.Warnings = append(c.source.Warnings, fmt.Sprintf(format, rows[format]))
	}
	return err
}
