package labelling

import (
	"io"
	"maps"
	"slices"

	"github.com/prompttune/prompttune/internal/table/columns"
	"github.com/prompttune/prompttune/internal/table/sheet"
)

// WriteBatch writes picks for a person, who fills in each label or confirms its suggestion.
func (f *File) WriteBatch(path string, picks []Pick, keep ...string) error {
	header := slices.Clone(f.InputColumns)
	for _, suffix := range []string{"", columns.SuggestionSuffix, columns.ConfirmedSuffix, columns.PickSuffix, columns.KeySuffix} {
		header = append(header, f.LabelColumn+suffix)
	}
	w, err := f.table.CreateLike(path, header, keep...)
	if err != nil {
		return err
	}
	defer w.Discard()
	for _, pick := range picks {
		var cells []any
		for _, name := range f.Inputs {
			cells = append(cells, pick.Input[name])
		}
		if err := w.Write(append(cells, nil, f.cell(pick.Suggestion), nil, pick.Pick, pick.Key)...); err != nil {
			return err
		}
	}
	return w.Commit()
}

// A Merge is a file's answers with those of a batch.
type Merge struct {
	Answers Answers `json:"-"`
	// Added counts the rows that had no label, and Confirmed those of them that took the suggestion.
	Added     int `json:"added"`
	Confirmed int `json:"confirmed"`
	// Changed rows had another label, and Unanswered rows still have none.
	Changed    int `json:"changed"`
	Unanswered int `json:"unanswered"`
	// NewLabels are those that the file did not have.
	NewLabels []string `json:"new_labels"`
}

// A batch is a file of [File.WriteBatch] as it is read back.
type batch struct {
	*File
	table *sheet.Table
	at    columns.Picks
	known []string       // labels
	lines map[string]int // of the answers so far, by key
}

// Merge reads a batch that a person has filled in, whatever they did to its order or its format.
func (f *File) Merge(src *io.SectionReader, name string) (Merge, error) {
	table, err := f.readOther(src, name)
	if err != nil {
		return Merge{}, err
	}
	b := batch{f, table, columns.FindPicks(table), slices.Clone(f.Labels), map[string]int{}}
	if b.at.Key < 0 || b.at.Label < 0 {
		return Merge{}, sheet.Errorf("%s lacks one of the columns %s, %[2]s%s and %[2]s%[4]s: give --merge a file that label --next wrote, with its columns kept", name, f.LabelColumn, columns.PickSuffix, columns.KeySuffix)
	}
	if title := columns.Title(table, b.at.Label); columns.Fold(title) != columns.Fold(f.LabelColumn) {
		return Merge{}, sheet.Errorf("%s holds answers for the column %q, and not %q: pass --label-column %[2]q", name, title, f.LabelColumn)
	}
	m := Merge{Answers: maps.Clone(f.Answers)}
	for rec, err := range table.Records() {
		if err != nil {
			return Merge{}, err
		}
		if err := b.merge(rec, &m); err != nil {
			return Merge{}, table.Errorf(rec.Line, "%w", err)
		}
	}
	m.NewLabels = append([]string{}, b.known[len(f.Labels):]...)
	return m, nil
}

func (b *batch) merge(rec sheet.Record, m *Merge) error {
	key, err := b.keyOf(rec)
	if err != nil {
		return err
	}
	answer, err := b.answerIn(rec)
	if err != nil {
		return err
	}
	before := m.Answers[key]
	switch earlier, twice := b.lines[key]; {
	case answer.Labels == nil && before.Labels == nil:
		m.Unanswered++
	case answer.Labels == nil || sameLabels(answer.Labels, before.Labels):
		answer = before
	case twice:
		return sheet.Errorf("line %d has another answer for the same row: keep one", earlier)
	case before.Labels != nil:
		m.Changed++
	default:
		if m.Added++; cellAt(rec, b.at.Label) == "" {
			m.Confirmed++
		}
	}
	if m.Answers[key] = answer; answer.Labels != nil && cellAt(rec, b.at.Label)+cellAt(rec, b.at.Confirmed) != "" {
		b.lines[key] = rec.Line
	}
	return nil
}

// keyOf returns the key of the file's row that a record answers. Its text may have been edited, but not into another row's.
func (b *batch) keyOf(rec sheet.Record) (string, error) {
	if len(rec.Cells) > len(b.table.Header) && b.File.lines[cellAt(rec, b.at.Key)] == 0 {
		return "", sheet.Errorf("the row has more cells than the header: put quotes around an answer that holds %q", b.table.Separator)
	}
	key := cellAt(rec, b.at.Key)
	switch own := b.keyOfText(b.table, rec); {
	case b.File.lines[key] == 0:
		return "", sheet.Errorf("no row of %s has the key %.20q: name the file that the rows were picked from, with the same input columns, or remove this row", b.Name, key)
	case own != key && b.File.lines[own] != 0:
		return "", sheet.Errorf("the text is that of line %d of %s, and the key that of line %d: undo a sort that moved only some columns", b.File.lines[own], b.Name, b.File.lines[key])
	}
	return key, nil
}

// answerIn takes a typed label, or else the suggestion if it is confirmed.
func (b *batch) answerIn(rec sheet.Record) (answer Answer, err error) {
	typed, suggested := cellAt(rec, b.at.Label), cellAt(rec, b.at.Suggestion)
	answer = Answer{Pick: b.at.Of(rec), Suggestion: b.suggestionIn(suggested)}
	switch confirmed, ok := columns.Mark(cellAt(rec, b.at.Confirmed)); {
	case typed != "":
	case !ok:
		return answer, sheet.Errorf("%s holds %.60q: write y to confirm the suggestion, or a label in %s", columns.Title(b.table, b.at.Confirmed), cellAt(rec, b.at.Confirmed), b.LabelColumn)
	case confirmed && suggested == "":
		return answer, sheet.Errorf("there is no suggestion to confirm: write a label in %s", b.LabelColumn)
	case confirmed:
		typed = suggested
	default:
		return answer, nil
	}
	answer.Labels, err = b.parse(typed, b.known)
	for _, label := range answer.Labels {
		if !slices.Contains(b.known, label) {
			b.known = append(b.known, label)
		}
	}
	return answer, err
}

// Lost counts the labels of another file, a batch or a merged one, for rows that answers leave unlabelled.
func (f *File) Lost(src *io.SectionReader, name string, answers Answers) (lost int) {
	table, err := f.readOther(src, name)
	if err != nil {
		return 0
	}
	label, confirmed := columns.Index(table, f.LabelColumn), columns.FindPicks(table).Confirmed
	for rec, err := range table.Records() {
		if err != nil {
			break
		}
		if key := f.keyOfText(table, rec); key != "" && cellAt(rec, label)+cellAt(rec, confirmed) != "" && answers[key].Labels == nil {
			lost++
		}
	}
	return lost
}

// readOther reads a table that has the file's columns of inputs and labels.
func (f *File) readOther(src *io.SectionReader, name string) (*sheet.Table, error) {
	return sheet.Read(src, name, sheet.Options{Known: columns.Request{Content: f.InputColumns, Label: f.LabelColumn}.Known})
}

func (f *File) keyOfText(other *sheet.Table, rec sheet.Record) string {
	input := map[string]string{}
	for j, title := range f.InputColumns {
		input[f.Inputs[j]] = cellAt(rec, columns.Index(other, title))
	}
	return Key(input)
}
