package dataset

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/go-gota/gota/dataframe"
	"github.com/prompttune/prompttune/internal/table/adapter"
	"github.com/prompttune/prompttune/internal/table/columns"
	"github.com/prompttune/prompttune/internal/table/sheet"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
)

// Load reads a delimited file, JSON Lines, a JSON array, an .xlsx workbook or Parquet,
// also as labelling tools export them. Every cell is text. Errors that the file is to blame for match [ErrData].
func Load(path string, opts Options) (*Set, error) {
	src, err := sheet.Open(path)
	if err != nil {
		return nil, err
	}
	defer src.Close()
	return Read(src.SectionReader, path, opts)
}

// Read is [Load] for a stream. The name is for messages.
func Read(r io.Reader, name string, opts Options) (*Set, error) {
	opts, req, err := opts.resolve()
	if err != nil {
		return nil, err
	}
	section, ok := r.(*io.SectionReader)
	if !ok {
		src, err := sheet.Spool(r, name)
		if err != nil {
			return nil, err
		}
		defer src.Close()
		section = src.SectionReader
	}
	table, err := readTable(section, name, opts, &req)
	if err != nil {
		return nil, err
	}
	return build(table, req, opts)
}

// readTable also gives the request the roles that the file's format says its columns have.
func readTable(src *io.SectionReader, name string, opts Options, req *columns.Request) (table *sheet.Table, err error) {
	table, req.Roles, err = adapter.Read(src, name, sheet.Options{
		Sheet: opts.Sheet, Separator: opts.Separator, Encoding: opts.Encoding, Quotes: opts.Quotes,
		HeaderLine: opts.HeaderLine, NoHeader: opts.NoHeader, Known: req.Known,
		Labels: req.Labels,
	}, *req, adapter.ForAnswers)
	return table, err
}

// FromFrame reads a DataFrame as if it were a file with a header, so its first
// row is line 2. A missing number is an empty cell. Load texts into the frame with
// dataframe.DetectTypes(false) and dataframe.NaNValues(nil), or gota turns "007" into 7 and "NA" into "NaN".
func FromFrame(df dataframe.DataFrame, opts Options) (*Set, error) {
	opts, req, err := opts.resolve()
	if err != nil {
		return nil, err
	}
	records, err := frameRecords(df)
	if err != nil {
		return nil, err
	}
	table, err := sheet.FromRecords("the data frame", records)
	if err == nil {
		table, req.Roles, err = adapter.Apply(table, req, adapter.ForAnswers)
	}
	if err != nil {
		return nil, err
	}
	return build(table, req, opts)
}

// An answerReader turns the answer cells of each row into what the row wants.
type answerReader interface {
	// add takes a row's answer cells, and reports whether the row is kept.
	add(line int, cells []string) (keep bool, err error)
	// finish completes a set whose rows have all been added.
	finish(*Set) error
}

func build(table *sheet.Table, req columns.Request, opts Options) (_ *Set, err error) {
	if opts = opts.withCalls(&req); opts.Taught != nil {
		if table, err = opts.Taught.fill(table, opts, &req); err != nil {
			return nil, err
		}
	}
	if opts.Task == Tools && req.Roles[req.Reference] != columns.Calls {
		return nil, sheet.Errorf(`%s has no tool calls: give rows as chat messages that end with the assistant's "tool_calls", or with columns called tool and arguments, or name the column of tools with --label-column`, table.Name)
	}
	choice, err := columns.Choose(table, req)
	if err != nil {
		return nil, err
	}
	s, err := buildFrom(table, choice, opts, req.Roles)
	if errors.Is(err, errMultilabel) { // the row that shows it may be the last
		opts.Task = Multilabel
		return buildFrom(table, choice, opts, req.Roles)
	}
	return s, err
}

func buildFrom(table *sheet.Table, choice columns.Choice, opts Options, roles columns.Roles) (*Set, error) {
	s := &Set{Shape: Shape{Inputs: choice.Names, Traffic: table.Traffic}, Name: table.Name, Format: table.Format, System: table.System, Warnings: slices.Concat(table.Warnings, choice.Warnings)}
	for _, i := range choice.Inputs {
		s.InputColumns = append(s.InputColumns, columns.Title(table, i))
	}
	for _, i := range choice.Answers {
		s.AnswerColumns = append(s.AnswerColumns, columns.Title(table, i))
	}
	l := loader{set: s, table: table, choice: choice, picks: columns.FindPicks(table), thread: threadColumn(table), offers: adapter.NewOffers(table)}
	for i := 0; opts.KeepOthers && i < len(table.Header); i++ {
		if !slices.Contains(choice.Inputs, i) {
			l.others, s.others = append(l.others, i), append(s.others, columns.Title(table, i))
		}
	}
	s.conversations, s.threads, s.by = map[int]*prompt.Conversation{}, map[string][]int32{}, map[int]string{}
	l.author, l.taught = columns.Index(table, columns.ByModel), cmp.Or(opts.Taught, &Taught{})
	if len(s.AnswerColumns) > 0 && roles[s.AnswerColumns[0]] == columns.Predicted && opts.LabelColumn+opts.ReferenceColumn == "" {
		l.predictedBy = "an earlier version"
	}
	if choice.Comment >= 0 {
		s.CommentColumn, s.comments = columns.Title(table, choice.Comment), map[int]string{}
	}
	switch kind := choice.Kind; {
	case opts.Task == Tools:
		calls, err := newCallReader(table, opts)
		if err != nil {
			return nil, err
		}
		l.answers, l.tools = calls, calls.tools
	case opts.Task == Graded && len(choice.Answers) != 1:
		return nil, sheet.Errorf("%s has no one column of grades: name it with --label-column", table.Name)
	case opts.Task == Graded:
		l.answers = newGradeReader(table, opts)
	case kind == columns.Labels:
		l.answers, l.emptyMeansNone = newLabelReader(table, choice.Answers, opts), opts.Task == Multilabel && l.picks.Pick < 0
		if len(choice.Answers) > 1 {
			l.answers = markReader{l.answers, table, labelsOfColumns(s.AnswerColumns, opts)}
		}
	case kind == columns.Texts:
		l.answers = newReferenceReader(table, choice.Answers)
	default:
		l.answers = newFieldReader(table, opts, choice.Kind == columns.Fields, s.AnswerColumns)
		l.emptyMeansNone = choice.Kind == columns.Fields
	}
	if choice.Kind == columns.Spans {
		l.unit = findUnit(s, table, choice.Answers[0], l.spanInput())
	}
	if err := l.load(opts.ExtraCells); err != nil {
		return nil, err
	}
	if opts.Task == "" {
		s.hintAtGrades()
	}
	s.groups = s.group(nil)
	s.check(opts.ContextSize, table.Separator)
	return s, nil
}

// A loader packs a table's records into a set, and notes those that are odd.
type loader struct {
	set     *Set
	table   *sheet.Table
	choice  columns.Choice
	picks   columns.Picks
	answers answerReader
	unit    offsetUnit
	stored  []int // the columns that the set keeps
	thread  int   // the column of the conversations' IDs, or -1
	// author is the column that names the model that labelled a row, or -1. Without one, predictedBy names it for all.
	author      int
	predictedBy string
	taught      *Taught
	// tools are those of which a row may be offered only some.
	tools  []llm.Tool
	offers *adapter.Offers
	others []int // those of them that are for [Row.Others]
	// emptyMeansNone reports that a row of empty answer cells has no labels, or no values.
	emptyMeansNone bool

	unanswered, empty, short, stray, joined, ignored, totals, cutWords sheet.Lines
}

func (l *loader) load(extraCells string) error {
	fitter, err := columns.NewRowFitter(l.table, l.choice, extraCells)
	if err != nil {
		return err
	}
	l.reserve()
	for rec, err := range l.table.Records() {
		if err != nil {
			return err
		}
		if l.choice.IsTotal(l.table, rec) {
			l.totals.Add(rec.Line)
			continue
		}
		fitted, err := fitter.Fit(rec)
		if err != nil {
			return err
		}
		l.short.AddIf(rec.Short, rec.Line)
		l.stray.AddIf(rec.StrayQuote, rec.Line)
		l.joined.AddIf(len(fitted.Cells) < len(rec.Cells), rec.Line)
		l.ignored.AddIf(len(fitted.Cells) > len(l.table.Header), rec.Line)
		if err := l.add(fitted); err != nil {
			return err
		}
	}
	if l.set.Len() == 0 && l.unanswered.Count+l.empty.Count == l.set.LeftOut {
		return sheet.Errorf("%s has no row with both a text and a label or answer in the columns %s: fill them in, or name others with --content-column, and --label-column or --reference-column", l.table.Name, quoteAll(slices.Concat(l.set.InputColumns, l.set.AnswerColumns)))
	}
	l.warn()
	return l.answers.finish(l.set)
}

// reserve makes room for all rows at once, since growing would double the peak of memory.
func (l *loader) reserve() {
	l.stored = l.choice.Inputs
	if l.choice.Kind != columns.Labels {
		l.stored = slices.Concat(l.stored, l.choice.Answers)
	}
	l.stored = slices.Concat(l.stored, l.others)
	used, all := 0, 1
	for _, rec := range l.table.Head {
		all += len(strings.Join(rec.Cells, ",")) + 1
		for _, i := range l.stored {
			used += len(rec.Cells[i])
		}
	}
	rows := min(l.table.Lines, 1<<21)
	l.set.cells = cells{width: len(l.stored), text: &strings.Builder{}, lines: make([]int32, 0, rows), ends: make([]uint32, 0, min(rows*len(l.stored), l.table.Size))}
	l.set.cells.text.Grow(int(float64(l.table.Size) * min(1, 1.2*float64(used)/float64(all))))
}

func (l *loader) add(rec sheet.Record) (err error) {
	filled := func(i int) bool { return strings.TrimSpace(rec.Cells[i]) != "" }
	keep := false
	switch {
	case !slices.ContainsFunc(l.choice.Inputs, filled):
		l.empty.Add(rec.Line)
	case len(l.choice.Answers) > 0 && !slices.ContainsFunc(l.choice.Answers, filled) && (!l.emptyMeansNone || rec.Unanswered || l.nullLabels(rec)):
		l.unanswered.Add(rec.Line)
	default:
		if l.choice.Kind == columns.Spans {
			var cutsWord bool
			if rec.Cells[l.choice.Answers[0]], cutsWord, err = spansAsFields(rec.Cells[l.choice.Answers[0]], rec.Cells[l.spanInput()], l.unit); err != nil {
				return l.table.Errorf(rec.Line, "%w", err)
			}
			l.cutWords.AddIf(cutsWord, rec.Line)
		}
		answers := make([]string, len(l.choice.Answers))
		for j, i := range l.choice.Answers {
			answers[j] = rec.Cells[i]
		}
		keep, err = l.answers.add(rec.Line, answers)
	}
	if !keep {
		l.set.LeftOut++
		return err
	}
	for _, i := range l.stored {
		l.set.cells.add(rec.Cells[i])
	}
	l.noteAuthor(rec)
	if i := l.choice.Comment; i >= 0 && filled(i) {
		l.set.comments[l.set.Len()] = strings.Clone(strings.TrimSpace(rec.Cells[i]))
	}
	if c := l.offers.Conversation(rec, l.choice, l.tools); c != nil {
		l.set.conversations[l.set.Len()] = c
	}
	if l.thread >= 0 && filled(l.thread) {
		id := strings.Clone(rec.Cells[l.thread])
		l.set.threads[id] = append(l.set.threads[id], int32(l.set.Len()))
	}
	l.set.cells.lines = append(l.set.cells.lines, int32(rec.Line))
	if l.set.cells.text.Len() > 2*sheet.MaxFileSize-sheet.MaxRowSize {
		return l.table.Errorf(rec.Line, "the texts up to here take about 2 GiB, the most that can be held: use a sample of the file")
	}
	return nil
}

// nullLabels reports whether a JSON row's labels are null or missing, which is not the empty list.
func (l *loader) nullLabels(rec sheet.Record) bool {
	return l.choice.Kind == columns.Labels && rec.JSON != nil && rec.JSON[l.choice.Answers[0]]
}

// spanInput returns the column that spans count in: the input called text, or else the last.
func (l *loader) spanInput() int {
	if i := slices.Index(l.choice.Names, "text"); i >= 0 {
		return l.choice.Inputs[i]
	}
	return l.choice.Inputs[len(l.choice.Inputs)-1]
}

func (l *loader) warn() {
	l.set.warnOf(l.cutWords, "found %s with a span that starts or ends within a word; check that offsets count characters from 0, in the text as it stands")
	l.set.warnOf(l.unanswered, "left out %s with no label or answer")
	l.set.warnOf(l.totals, "skipped %s of totals")
	l.set.warnOf(l.empty, "left out %s with no text")
	l.set.warnOf(l.short, "found %s with fewer cells than the header; the last cells were taken as empty")
	l.set.warnOf(l.stray, "found %s with a stray quote, which was kept as text")
	l.set.warnOf(l.joined, "found %s with more cells than the header; they were joined into the text (or pass --extra-cells ignore)")
	l.set.warnOf(l.ignored, "found %s with more cells than the header; the last were ignored (or pass --extra-cells join)")
}
