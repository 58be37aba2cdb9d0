package dataset

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/text/neardup"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/prompt"
)

// A Set is the usable rows of a file, with what was learnt about them. It keeps
// them packed: a million short rows take little more memory than their file.
type Set struct {
	Shape
	// Name is the file's, and Format says how it was read, for people.
	Name, Format string
	// InputColumns and AnswerColumns name the columns used. There is one answer
	// column, or one for each field or label, or none for a judged task without references.
	InputColumns, AnswerColumns []string
	// CommentColumn names that of [Row.Comment], or is "".
	CommentColumn string
	// Counts holds the number of rows with each label, with a value for each field, or with a call to each tool.
	Counts map[string]int
	// LeftOut counts the file's rows that are not in the set: those with no
	// answer, no text, or a label outside [Options.Classes].
	LeftOut int
	// System is the system message of rows that call tools, if they share one.
	System string
	// Warnings say what may have been misread, and what will mislead a score.
	Warnings []string

	cells    cells
	want     func(i int) map[string]string
	strata   []int32        // each row's label, the rarest of its labels, or its pattern of fields
	chosen   []bool         // each row's [Row.Chosen], or nil
	by       map[int]string // the [Row.By] of the rows that have one
	comments map[int]string
	groups   neardup.Groups
	// others names the columns of [Row.Others], which are the last of each row's cells.
	others []string
	// conversations holds those of the rows that have one, and threads the rows with each ID of a conversation.
	conversations map[int]*prompt.Conversation
	threads       map[string][]int32
}

// Len returns the number of rows.
func (s *Set) Len() int { return len(s.cells.lines) }

// Rows returns all rows in the file's order. They take far more memory than the
// set; [Set.Split] unpacks only those that it samples.
func (s *Set) Rows() []Row {
	rows := make([]Row, s.Len())
	for i := range rows {
		rows[i] = s.row(i)
	}
	return rows
}

func (s *Set) row(i int) Row {
	row := Row{Line: s.line(i), Input: make(map[string]string, len(s.Inputs)), Conversation: s.conversations[i], Want: s.want(i), Comment: s.comments[i], By: s.by[i], Chosen: s.isChosen(i)}
	for j, name := range s.Inputs {
		row.Input[name] = s.cells.at(i, j)
	}
	if len(s.others) > 0 {
		row.Others = map[string]string{}
		for j, name := range s.others {
			row.Others[name] = s.cells.at(i, s.cells.width-len(s.others)+j)
		}
	}
	return row
}

// Hash identifies the rows' texts and answers in their order, whatever the file's format.
func (s *Set) Hash() string {
	h := sha256.New()
	var row []byte
	put := func(text string) { row = append(binary.AppendUvarint(row, uint64(len(text))), text...) }
	for i := range s.Len() {
		row = row[:0]
		for j := range s.Inputs {
			put(s.cells.at(i, j))
		}
		if s.hasLabels() {
			put(s.Labels[s.strata[i]])
		} else {
			put(value.JSON(s.want(i)))
		}
		h.Write(row)
	}
	return hex.EncodeToString(h.Sum(nil)[:16])
}

func (s *Set) isChosen(i int) bool { return s.chosen != nil && s.chosen[i] }

func (s *Set) line(i int) int { return int(s.cells.lines[i]) }

// text is [Row.text] for a row that is still packed.
func (s *Set) text(i int) string {
	if len(s.Inputs) == 1 {
		return s.cells.at(i, 0)
	}
	var texts []string
	for _, name := range slices.Sorted(slices.Values(s.Inputs)) {
		texts = append(texts, s.cells.at(i, slices.Index(s.Inputs, name)))
	}
	return strings.Join(texts, neardup.PartSeparator)
}

// hasLabels reports whether each row has exactly one label.
func (s *Set) hasLabels() bool { return s.Task == Classification || s.Task == Multiclass }

func (s *Set) warnf(format string, args ...any) {
	s.Warnings = append(s.Warnings, fmt.Sprintf(format, args...))
}

// cells packs rows of texts into one string.
type cells struct {
	width int
	text  *strings.Builder
	ends  []uint32
	lines []int32
}

func (c *cells) add(cell string) {
	c.text.WriteString(cell)
	c.ends = append(c.ends, uint32(c.text.Len()))
}

func (c *cells) at(row, column int) string {
	i, start := row*c.width+column, uint32(0)
	if i > 0 {
		start = c.ends[i-1]
	}
	return c.text.String()[start:c.ends[i]]
}
