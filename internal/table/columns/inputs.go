package columns

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/table/sheet"
)

const contentFlag = "--content-column"

func (c *chooser) chooseInputs() (err error) {
	switch c.Names = c.req.Inputs; {
	case len(c.req.Content) > 0:
		err = c.askedInputs()
	case c.usualInputs():
	case len(c.Names) > 1:
		err = c.storedInputs()
	case len(c.Names) == 1 && c.Names[0] != "content" && slices.ContainsFunc(c.all, func(col column) bool { return Fold(Title(c.table, col.index)) == Fold(c.Names[0]) }):
		err = c.storedInputs()
	case len(c.Names) == 0 && c.templateInputs(), c.gradedInputs():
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

// usualInputs takes the request's usual columns, and reports whether the file has them.
func (c *chooser) usualInputs() bool {
	var found []int
	for _, name := range c.req.Usual {
		found = append(found, indexes(filter(c.free(), func(col column) bool { return Fold(Title(c.table, col.index)) == Fold(name) && len(col.values) > 0 }))...)
	}
	if len(found) == 0 || len(found) != len(c.req.Usual) || len(found) != len(c.Names) {
		return false
	}
	c.Inputs = found
	return true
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

func (c *chooser) nameInputs() {
	for _, i := range c.Inputs {
		name := placeholder(Title(c.table, i))
		if len(c.Inputs) == 1 {
			name = c.placeholderFor()
		}
		c.Names = append(c.Names, cmp.Or(c.inTemplate(i), name))
	}
	c.Names = sheet.Unique(c.Names)
}

func (c *chooser) guessInputs() error {
	free := filter(c.free(), func(col column) bool { return col.role != Answer && col.role != Label })
	if given := filter(free, func(col column) bool { return col.role == Input }); len(given) > 1 && len(c.Names) == 1 {
		return c.longestInput(given)
	} else if len(given) > 0 {
		c.Inputs = indexes(given)
		return nil
	}
	col, ok, err := c.named(free, contentNames, contentFlag)
	if err != nil {
		return err
	}
	if ok {
		c.Inputs = []int{col.index}
		// An input means nothing without the instruction that goes with it.
		if instruction, ok, _ := c.named(free, []string{"instruction"}, contentFlag); ok && len(c.Names) == 0 {
			c.Inputs = []int{instruction.index, col.index}
		}
		return nil
	}
	if empty := filter(c.all, func(col column) bool { return slices.Contains(contentNames, col.name) && len(col.values) == 0 }); len(empty) > 0 {
		return sheet.Errorf("column %s of %s is empty: fill in the texts, or name another column with %s", c.titles(empty[:1]), c.table.Name, contentFlag)
	}
	parts := filter(free, func(col column) bool {
		return (slices.Contains(partNames, col.name) || c.isOneOfSeries(col, free)) && !col.categorical() && !col.mostly(col.numbers+col.objects+col.lists)
	})
	switch {
	case !slices.ContainsFunc(parts, column.text):
		others := filter(free, func(col column) bool {
			return !col.mostly(col.objects+col.lists) && !NamesAnswer(col.name) && !slices.Contains(otherNames, col.name)
		})
		if !slices.ContainsFunc(others, column.text) {
			others = append(others, filter(free, func(col column) bool { return slices.Contains(noteNames, col.name) && col.mostly(col.prose) })...)
		}
		if err := c.checkNoNestedText(others); err != nil {
			return err
		}
		return c.longestInput(others)
	case len(c.Names) == 1:
		return c.longestInput(parts)
	}
	c.Inputs = indexes(parts)
	return nil
}

var seriesName = regexp.MustCompile(`(?i)^(.*\pL)(?:[ _.-]?\d|[ _.-](?:[ab]|left|right))$`)

// isOneOfSeries reports whether a column of texts has a sibling, as text_0 has text_1, or response_a has response_b.
func (c *chooser) isOneOfSeries(col column, free []column) bool {
	stem := func(col column) string {
		if m := seriesName.FindStringSubmatch(strings.TrimSpace(c.table.Header[col.index])); m != nil && col.text() {
			return Fold(m[1])
		}
		return ""
	}
	own := stem(col)
	return own != "" && !slices.Contains(slices.Concat(labelNames, referenceNames, expectedNames), own) &&
		slices.ContainsFunc(free, func(other column) bool { return other.name != col.name && stem(other) == own })
}

func (c *chooser) longestInput(found []column) error {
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
