package columns

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/prompttune/prompttune/internal/sheet"
	"github.com/prompttune/prompttune/internal/template"
)

// A Kind is what the answer columns hold.
type Kind int

// The kinds of answer.
const (
	Unknown Kind = iota
	Labels
	Objects // one column of JSON objects
	Fields  // a column for each field
	Texts   // references, or no column at all
)

// A Request says what is known about a table's columns. A column is given by its name or its number.
type Request struct {
	Content          []string
	Label, Reference string
	Fields           []string
	// Inputs are the names that the inputs must have, if a prompt exists already.
	Inputs []string
	// Template is a prompt's text, whose placeholders may name columns.
	Template string
	// Kind is what the answers must be. Objects allows Fields too.
	Kind Kind
}

// A Choice gives columns by index.
type Choice struct {
	Inputs []int
	// Names holds the name of each input.
	Names   []string
	Answers []int
	Kind    Kind
	// Warnings name the choices that could be wrong.
	Warnings []string
}

type chooser struct {
	Choice
	req   Request
	table *sheet.Table
	all   []column
}

// ChooseInputs finds the input columns of a table that needs no answers.
func ChooseInputs(t *sheet.Table, req Request) (Choice, error) {
	c := &chooser{req: req, table: t, all: profile(t)}
	err := c.chooseInputs()
	return c.Choice, err
}

// Choose finds the input and answer columns.
func Choose(t *sheet.Table, req Request) (Choice, error) {
	c := &chooser{req: req, table: t, all: profile(t)}
	for _, step := range []func() error{c.askedAnswers, c.chooseInputs, c.guessAnswers} {
		if err := step(); err != nil {
			return Choice{}, err
		}
	}
	return c.Choice, nil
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
	return 0, sheet.Errorf("%s has no column %q: give %s one of %s", c.table.Name, name, flag, c.titles(c.all))
}

func (c *chooser) ambiguous(found []column, flag string) error {
	return sheet.Errorf("%s has more than one column called %s: give %s the number of one, %d or %d",
		c.table.Name, c.titles(found[:1]), flag, found[0].index+1, found[1].index+1)
}

// free returns the columns that have values and no part yet.
func (c *chooser) free() []column {
	return filter(c.all, func(col column) bool {
		return len(col.values) > 0 && !slices.Contains(c.Inputs, col.index) && !slices.Contains(c.Answers, col.index)
	})
}

// named returns the free column with the first of names that any has.
func (c *chooser) named(names []string, flag string) (col column, ok bool, err error) {
	free := c.free()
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

const contentFlag = "--content-column"

func (c *chooser) chooseInputs() (err error) {
	switch c.Names = c.req.Inputs; {
	case len(c.req.Content) > 0:
		err = c.askedInputs()
	case len(c.Names) > 1:
		err = c.addInputs(c.Names)
	case len(c.Names) == 1 && c.Names[0] != "content" && c.addInputs(c.Names) == nil:
	case len(c.Names) == 0 && c.templateInputs():
	default:
		err = c.guessInputs()
	}
	switch {
	case err != nil:
		return err
	case len(c.Names) > 0 && len(c.Names) != len(c.Inputs):
		return sheet.Errorf("the prompt's inputs are %q: give %s a column of %s for each, in that order", c.Names, contentFlag, c.table.Name)
	case len(c.Names) == 0:
		c.nameInputs()
	}
	return nil
}

// askedInputs takes the columns named, each alone or in a list with commas.
func (c *chooser) askedInputs() error {
	for _, name := range c.req.Content {
		names := strings.Split(name, ",")
		if _, err := c.find(name, contentFlag); err == nil {
			names = []string{name}
		}
		if err := c.addInputs(names); err != nil {
			return err
		}
	}
	// Columns that bear the inputs' names go to those inputs, in whatever order they were given.
	place := func(i int) int {
		return slices.IndexFunc(c.Names, func(name string) bool { return Fold(name) == c.all[i].name })
	}
	if !slices.ContainsFunc(c.Inputs, func(i int) bool { return place(i) < 0 }) {
		slices.SortFunc(c.Inputs, func(a, b int) int { return place(a) - place(b) })
	}
	return nil
}

func (c *chooser) addInputs(names []string) error {
	for _, name := range names {
		i, err := c.find(strings.TrimSpace(name), contentFlag)
		switch {
		case err != nil:
			return err
		case slices.Contains(c.Answers, i):
			return sheet.Errorf("column %q of %s holds the answer and cannot be an input too: give %s another", Title(c.table, i), c.table.Name, contentFlag)
		case !slices.Contains(c.Inputs, i):
			c.Inputs = append(c.Inputs, i)
		}
	}
	return nil
}

// inTemplate returns the name under which the template has a placeholder for a column, or "".
func (c *chooser) inTemplate(i int) string {
	title := Title(c.table, i)
	return cmp.Or(template.Used(c.req.Template, []string{placeholder(title), title})...)
}

// templateInputs takes the columns that the template has placeholders for, if
// any. Under the name "content" it may ask for the usual column too.
func (c *chooser) templateInputs() bool {
	surelyAnswers := slices.Concat(labelNames, referenceNames, answerNames[:6])
	found := filter(c.free(), func(col column) bool {
		return c.inTemplate(col.index) != "" && !slices.Contains(surelyAnswers, col.name)
	})
	if len(found) == 0 {
		return false
	}
	c.Inputs = indexes(found)
	c.nameInputs()
	if !slices.Contains(c.Names, "content") && len(template.Used(c.req.Template, []string{"content"})) > 0 {
		if col, ok, _ := c.named(slices.Concat(contentNames, partNames), contentFlag); ok {
			c.Inputs, c.Names = append(c.Inputs, col.index), append(c.Names, "content")
		}
	}
	return true
}

func (c *chooser) nameInputs() {
	for _, i := range c.Inputs {
		name := placeholder(Title(c.table, i))
		if len(c.Inputs) == 1 {
			name = "content"
		}
		c.Names = append(c.Names, cmp.Or(c.inTemplate(i), name))
	}
	c.Names = sheet.Unique(c.Names)
}

func (c *chooser) guessInputs() error {
	col, ok, err := c.named(contentNames, contentFlag)
	if ok || err != nil {
		c.Inputs = []int{col.index}
		return err
	}
	if empty := filter(c.all, func(col column) bool { return slices.Contains(contentNames, col.name) && len(col.values) == 0 }); len(empty) > 0 {
		return sheet.Errorf("column %s of %s is empty: fill in the texts, or name another column with %s", c.titles(empty[:1]), c.table.Name, contentFlag)
	}
	free := c.free()
	found := filter(free, func(col column) bool { return slices.Contains(partNames, col.name) && col.text() })
	if len(found) > 0 && len(c.Names) == 0 {
		c.Inputs = indexes(found)
		return nil
	}
	if len(found) == 0 {
		found = filter(free, func(col column) bool {
			return !col.mostly(col.objects) && !slices.Contains(slices.Concat(labelNames, referenceNames, answerNames, otherNames), col.name)
		})
	}
	if len(found) == 0 {
		return sheet.Errorf("%s has no column of texts, only %s: add one called text, or name one with %s", c.table.Name, c.titles(c.all), contentFlag)
	}
	if texts := filter(found, column.text); len(texts) > 0 {
		found = texts
	}
	longest := slices.MaxFunc(found, func(a, b column) int { return a.length - b.length })
	if c.Inputs = []int{longest.index}; len(found) > 1 && longest.text() {
		c.warnf("of the columns %s, only the longest, %q, is the input; choose with %s", c.titles(found), Title(c.table, longest.index), contentFlag)
	} else if !longest.mostly(longest.prose) && !slices.Contains(partNames, longest.name) {
		c.warnf("no column looks like text, so %q was taken as the input; choose with %s", Title(c.table, longest.index), contentFlag)
	}
	return nil
}
