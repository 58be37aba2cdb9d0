package columns

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/prompttune/prompttune/internal/table/sheet"
	"github.com/prompttune/prompttune/internal/text/traffic"
	"github.com/prompttune/prompttune/llm"
)

// A Kind is what the answer columns hold.
type Kind int

// The kinds of answer.
const (
	Unknown Kind = iota
	Labels       // one column of labels, or a column of marks for each; a row may have several
	Objects      // one column of JSON objects
	Fields       // a column for each field
	Texts        // references, or no column at all
	Spans        // one column of lists of spans
)

// A Role is what a file's format says of a column.
type Role int

// The roles. A column with none is judged by its name and values.
const (
	Input     Role = iota + 1
	Answer         // an annotation of any kind
	Label          // an annotation that is a choice
	Predicted      // a model's answer
	Ignored        // the tool's own record
	Calls          // an answer that is a JSON list of tool calls
)

// Roles holds roles by the columns' titles.
type Roles map[string]Role

// A Request says what is known about a table's columns. A column is given by its name, its number, or a path into its JSON.
type Request struct {
	Content          []string
	Label, Reference string
	Fields           []string
	// Inputs are the names that the inputs must have, if a prompt exists already.
	Inputs []string
	// Usual names the columns that held those inputs before. They are taken if the file has them all.
	Usual []string
	// Labels are those that the answers are expected to be, mostly.
	Labels []string
	// Template is a prompt's text, whose placeholders may name columns.
	Template string
	// Kind is what the answers must be. Objects allows Fields and Spans too.
	Kind Kind
	// Several reports that a row is known to have any number of labels.
	Several bool
	// Graded reports that the answers are grades, and Comment names the column in which people explain their answers.
	Graded  bool
	Comment string
	// Calls reports that the answers are known to be calls to tools, and Tools holds those if they are known too.
	Calls bool
	Tools []llm.Tool
	// Traffic is the form of the log that the prompt was tuned on, by which another log is read.
	Traffic *traffic.Form
	Roles   Roles
}

// A Choice gives columns by index.
type Choice struct {
	Inputs []int
	// Names holds the name of each input.
	Names   []string
	Answers []int
	Kind    Kind
	// Comment is the column in which people explain their answers, or -1.
	Comment int
	// Warnings name the choices that could be wrong.
	Warnings []string
}

type chooser struct {
	Choice
	req       Request
	table     *sheet.Table
	all       []column
	suggested Kind // by the answer column's name

	wantsAnswers bool
}

// ChooseInputs finds the input columns of a table that needs no answers.
func ChooseInputs(t *sheet.Table, req Request) (Choice, error) {
	req = FindPicks(t).Steer(t, req)
	c := &chooser{Choice: Choice{Comment: -1}, req: req, table: t, all: profile(t, req.Roles)}
	err := c.chooseInputs()
	return c.Choice, err
}

// Choose finds the input and answer columns.
func Choose(t *sheet.Table, req Request) (Choice, error) {
	picks := FindPicks(t)
	req = picks.Steer(t, req)
	c := &chooser{Choice: Choice{Comment: -1}, req: req, table: t, all: profile(t, req.Roles), wantsAnswers: true}
	for _, step := range []func() error{c.askedAnswers, c.findGrades, c.findComments, c.chooseInputs, c.guessAnswers} {
		if err := step(); err != nil {
			return Choice{}, err
		}
	}
	c.chooseKind()
	if err := c.checkNoNestedAnswer(); err != nil {
		return Choice{}, err
	}
	c.warnOfUnused()
	return c.Choice, picks.Check(t, c.Choice)
}

// GuessRoles says which columns look like inputs and which like labels, for a format that does not say.
func GuessRoles(t *sheet.Table) Roles {
	c := &chooser{table: t, all: profile(t, nil)}
	roles := Roles{}
	for _, col := range c.all {
		if col.categorical() {
			roles[Title(t, col.index)] = Label
		}
	}
	if c.guessInputs() == nil {
		for _, i := range c.Inputs {
			roles[Title(t, i)] = Input
		}
	}
	return roles
}

// Title returns the name by which messages call a column.
func Title(t *sheet.Table, i int) string {
	return cmp.Or(strings.TrimSpace(t.Header[i]), fmt.Sprintf("column %d", i+1))
}

func (c *chooser) titles(columns []column) string {
	var titles []string
	for _, col := range columns[:min(len(columns), 20)] {
		titles = append(titles, strconv.Quote(fmt.Sprintf("%.60s", Title(c.table, col.index))))
	}
	if len(columns) > len(titles) {
		titles = append(titles, "...")
	}
	return strings.Join(titles, ", ")
}

func (c *chooser) warnf(format string, args ...any) {
	c.Warnings = append(c.Warnings, fmt.Sprintf(format, args...))
}

// find returns the column that a flag names.
func (c *chooser) find(name, flag string) (int, error) {
	found := filter(c.all, func(col column) bool { return Title(c.table, col.index) == name })
	if len(found) == 0 {
		found = filter(c.all, func(col column) bool { return Fold(Title(c.table, col.index)) == Fold(name) })
	}
	n, err := strconv.Atoi(name)
	switch {
	case len(found) == 1:
		return found[0].index, nil
	case len(found) > 1:
		return 0, c.ambiguous(found, flag)
	case err == nil && n >= 1 && n <= len(c.all):
		return n - 1, nil
	}
	return 0, sheet.Errorf("%s has no column %q: give %s one of %s%s", c.table.Name, name, flag, c.titles(c.all), c.pathAdvice())
}

func (c *chooser) ambiguous(found []column, flag string) error {
	return sheet.Errorf("%s has more than one column called %s: give %s the number of one, %d or %d",
		c.table.Name, c.titles(found[:1]), flag, found[0].index+1, found[1].index+1)
}

// free returns the columns that have values and no use yet.
func (c *chooser) free() []column {
	return filter(c.all, func(col column) bool {
		return len(col.values) > 0 && col.role != Ignored && col.role != Predicted && !slices.Contains(c.Inputs, col.index) && !slices.Contains(c.Answers, col.index)
	})
}

// named returns the column with the first of names that any has.
func (c *chooser) named(free []column, names []string, flag string) (col column, ok bool, err error) {
	for _, name := range names {
		found := filter(free, func(col column) bool { return col.name == name })
		if len(found) > 1 && !slices.Equal(found[0].values, found[1].values) {
			return column{}, false, c.ambiguous(found, flag)
		}
		if len(found) > 0 {
			return found[0], true, nil
		}
	}
	return column{}, false, nil
}

func filter(columns []column, keep func(column) bool) []column {
	return slices.DeleteFunc(slices.Clone(columns), func(col column) bool { return !keep(col) })
}

func indexes(columns []column) []int {
	list := make([]int, len(columns))
	for i, col := range columns {
		list[i] = col.index
	}
	return list
}
