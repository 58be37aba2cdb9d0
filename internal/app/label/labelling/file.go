package labelling

import (
	"cmp"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/table/adapter"
	"github.com/prompttune/prompttune/internal/table/columns"
	"github.com/prompttune/prompttune/internal/table/sheet"
	"github.com/prompttune/prompttune/internal/text/pyliteral"
)

// A large file has only a sample of its rows in play, since each costs an embedding.
const mostUnlabelled, mostLabelled = 3000, 1000

// A File is a table of which any number of rows are labelled.
type File struct {
	Name, Format string
	// InputColumns names the column of each of Inputs.
	Inputs, InputColumns []string
	// LabelColumn may be one that the file does not have yet.
	LabelColumn string
	// Several reports that a row has any number of labels.
	Several bool
	// Labels holds those that the options name, and then the file's own.
	Labels []string
	// Total counts the distinct texts, and Rows holds those in play.
	Total int
	Rows  []Row
	// Answers holds what the file says of its rows.
	Answers  Answers
	Warnings []string

	table  *sheet.Table
	choice columns.Choice // with no answer column if the file has none
	picks  columns.Picks
	fitter *columns.RowFitter
	width  int              // of the widest row
	lines  map[string]int   // by key: the line that holds, or is to hold, the answer
	held   map[int][]string // by line: the labels that the file has
	style  style
	nested bool // the table is a plain view of messages, nested JSON or a tool's export
	closed bool // no label but Labels may be given
}

// Open reads through a file. It reads from src again whenever it is written.
func Open(src *io.SectionReader, name string, opts dataset.Options) (*File, error) {
	if task := cmp.Or(opts.Task, opts.Like.Task); !slices.Contains([]string{"", dataset.Classification, dataset.Multiclass, dataset.Multilabel}, task) {
		return nil, sheet.Errorf("rows can be picked for one label or several, and the task is %s", task)
	}
	req := columns.Request{Content: opts.ContentColumns, Label: opts.LabelColumn, Inputs: opts.Like.Inputs, Template: opts.Template, Labels: slices.Concat(opts.Classes, opts.Like.Labels)}
	table, roles, err := adapter.Read(src, name, sheet.Options{
		Sheet: opts.Sheet, Separator: opts.Separator, Encoding: opts.Encoding, Quotes: opts.Quotes,
		HeaderLine: opts.HeaderLine, NoHeader: opts.NoHeader, Known: req.Known, Labels: req.Labels,
	}, req, adapter.ForAnswers)
	if err != nil {
		return nil, err
	}
	req.Roles = roles
	f := &File{Name: name, Format: table.Format, table: table, picks: columns.FindPicks(table), closed: len(opts.Classes) > 0, nested: roles != nil}
	f.Several = cmp.Or(opts.Task, opts.Like.Task) == dataset.Multilabel
	if f.Labels = slices.Clone(opts.Like.Labels); f.closed {
		f.Labels = slices.Clone(opts.Classes)
	}
	if err := f.chooseColumns(req); err != nil {
		return nil, err
	}
	if f.fitter, err = columns.NewRowFitter(table, f.choice, opts.ExtraCells); err != nil {
		return nil, err
	}
	if f.held, err = f.readLabels(src, opts); err != nil {
		return nil, err
	}
	return f, f.readRows()
}

// chooseColumns takes the labels from the column that tune would, if its name or its gaps
// show that it is being filled in. Any other file gets a new column.
func (f *File) chooseColumns(req columns.Request) (err error) {
	t := f.table
	f.LabelColumn = cmp.Or(req.Label, "label")
	f.choice, err = columns.Choose(t, req)
	found := err == nil && len(f.choice.Answers) == 1 && req.Roles[columns.Title(t, f.choice.Answers[0])] != columns.Predicted
	if found {
		at := f.choice.Answers[0]
		named := req.Label != "" || at == f.picks.Label || columns.NamesAnswer(t.Header[at])
		if named && f.choice.Kind != columns.Labels {
			return sheet.Errorf("column %q of %s holds no labels, and rows can be picked only for labels: name another column, or a new one, with --label-column", columns.Title(t, at), f.Name)
		}
		hasGaps := slices.ContainsFunc(t.Head, func(rec sheet.Record) bool { return blank(rec.Cells[at]) })
		found = named || f.choice.Kind == columns.Labels && hasGaps
	}
	switch {
	case found:
		f.LabelColumn = columns.Title(t, f.choice.Answers[0])
	case err == nil && len(f.choice.Answers) > 1 && f.choice.Kind == columns.Labels:
		return sheet.Errorf("%s has a column for each label, and the answers need one column: name a new one with --label-column", f.Name)
	case err != nil && (columns.Index(t, f.LabelColumn) >= 0 || strings.Trim(f.LabelColumn, "0123456789") == ""):
		return err
	default:
		if f.choice, err = columns.ChooseInputs(t, req); err != nil {
			return err
		}
		f.Warnings = append(f.Warnings, "the answers go in a new column, "+strconv.Quote(f.LabelColumn)+"; if "+f.Name+" has labels already, name their column with --label-column")
	}
	f.Inputs, f.Warnings = f.choice.Names, slices.Concat(t.Warnings, f.choice.Warnings, f.Warnings)
	for _, i := range f.choice.Inputs {
		f.InputColumns = append(f.InputColumns, columns.Title(t, i))
	}
	return nil
}

func blank(cell string) bool { return strings.TrimSpace(cell) == "" }

func cellAt(rec sheet.Record, column int) string {
	if column < 0 {
		return ""
	}
	return strings.TrimSpace(rec.Cells[column])
}

// labelAt returns the place of the label column, or -1.
func (f *File) labelAt() int {
	if len(f.choice.Answers) == 0 {
		return -1
	}
	return f.choice.Answers[0]
}

func (f *File) row(rec sheet.Record) Row {
	input := make(map[string]string, len(f.Inputs))
	for j, i := range f.choice.Inputs {
		input[f.Inputs[j]] = rec.Cells[i]
	}
	if f.choice.IsTotal(f.table, rec) {
		return Row{}
	}
	return Row{Key: Key(input), Line: rec.Line, Input: input, Conversation: new(adapter.Offers).Conversation(rec, f.choice, nil)}
}

// readLabels returns the labels of each line that has any, as tune reads them.
func (f *File) readLabels(src *io.SectionReader, opts dataset.Options) (map[int][]string, error) {
	filled, some := map[int][]string{}, false
	for rec, err := range f.fitter.Records {
		if err != nil {
			return nil, err
		}
		cell := cellAt(rec, f.labelAt())
		items, isList := pyliteral.List(cell)
		if f.Several = f.Several || isList && len(items) < 2 && f.picks.Pick >= 0; cell != "" && f.row(rec).Key != "" {
			filled[rec.Line], some = nil, some || !isList || len(items) > 0
		}
	}
	if some {
		read := opts
		read.Task, read.Like, read.Classes, read.Positive, read.ContentColumns = "", dataset.Shape{}, nil, "", f.InputColumns
		if read.LabelColumn = cmp.Or(opts.LabelColumn, f.LabelColumn); f.Several {
			read.Task = dataset.Multilabel
		} else if opts.Task != "" {
			read.Task = dataset.Multiclass
		}
		set, err := dataset.Read(src, f.Name, read)
		if err != nil {
			return nil, err
		}
		f.takeLabels(set, filled)
	}
	for line, labels := range filled {
		if labels == nil && f.Several {
			filled[line] = []string{}
		}
	}
	return filled, nil
}

// takeLabels gives each filled line its labels from the set, in the spelling of the options.
func (f *File) takeLabels(set *dataset.Set, filled map[int][]string) {
	f.Several = set.Task == dataset.Multilabel
	spelling := map[string]string{}
	for _, label := range set.Labels {
		if spelling[label] = cmp.Or(match(label, f.Labels), label); !slices.Contains(f.Labels, spelling[label]) {
			f.Labels = append(f.Labels, label)
		}
	}
	for _, row := range set.Rows() {
		if _, ok := filled[row.Line]; !ok {
			continue
		}
		labels := []string{row.Want[dataset.Answer]}
		if f.Several {
			labels, _ = listOf(labels[0])
		}
		for _, label := range labels {
			filled[row.Line] = append(filled[row.Line], spelling[label])
		}
	}
}

func (f *File) readRows() error {
	f.Answers, f.lines = Answers{}, map[string]int{}
	for rec, err := range f.fitter.Records {
		if err != nil {
			return err
		}
		f.width = max(f.width, len(rec.Cells))
		row := f.row(rec)
		if row.Key == "" {
			continue
		}
		at := f.labelAt()
		f.style.learn(cellAt(rec, at), at >= 0 && at < len(rec.JSON) && rec.JSON[at], f.held[rec.Line])
		_, isCopy := f.lines[row.Key]
		answer := Answer{Labels: f.held[rec.Line], Pick: f.picks.Of(rec), Suggestion: f.suggestionIn(cellAt(rec, f.picks.Suggestion))}
		says := answer.Labels != nil || answer.Pick != ""
		if before, said := f.Answers[row.Key]; says && (!said || before.Labels == nil && answer.Labels != nil) {
			f.Answers[row.Key], f.lines[row.Key] = answer, rec.Line
		} else if !isCopy {
			f.lines[row.Key] = rec.Line
		}
		if isCopy {
			continue
		}
		if f.Rows = append(f.Rows, row); len(f.Rows)%(8*mostUnlabelled) == 0 {
			f.sampleRows()
		}
	}
	if f.Total = len(f.lines); f.Total == 0 {
		return sheet.Errorf("%s has no row with a text in %q: name another column with --content-column", f.Name, f.InputColumns)
	}
	f.sampleRows()
	return nil
}

// sampleRows keeps the same rows from one round of labelling to the next, and picked rows before any others.
func (f *File) sampleRows() {
	lots := make(map[string]float64, len(f.Rows))
	for _, row := range f.Rows {
		if lots[row.Key] = lot(row.Key, "sample"); f.Answers[row.Key].Pick != "" {
			lots[row.Key]--
		}
	}
	slices.SortFunc(f.Rows, func(a, b Row) int { return cmp.Compare(lots[a.Key], lots[b.Key]) })
	room := map[bool]int{false: mostUnlabelled, true: mostLabelled}
	f.Rows = slices.DeleteFunc(f.Rows, func(row Row) bool {
		labelled := f.Answers[row.Key].Labels != nil
		room[labelled]--
		return room[labelled] < 0
	})
	slices.SortFunc(f.Rows, func(a, b Row) int { return a.Line - b.Line })
}
