package columns

import (
	"cmp"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/table/sheet"
	"github.com/prompttune/prompttune/internal/text/template"
	"github.com/prompttune/prompttune/internal/text/words"
)

// inTemplate returns the name under which the template has a placeholder for a column, or "".
func (c *chooser) inTemplate(i int) string {
	title := Title(c.table, i)
	if name := cmp.Or(template.Used(c.req.Template, []string{placeholder(title), title})...); name != "" && !NamesAnswer(title) { // \boxed{answer} is no placeholder for the answer column
		return name
	}
	for _, name := range template.Names(c.req.Template) {
		if Fold(name) == Fold(title) || slices.Contains(c.Inputs, i) && Fold(name) == Fold(title[strings.LastIndex(title, ".")+1:]) {
			return name
		}
	}
	return ""
}

// templateInputs takes the columns that the template has placeholders for, if any, but never
// the one that holds the answers. Under the name "content" it may ask for the usual column too.
func (c *chooser) templateInputs() bool {
	c.Inputs = indexes(filter(c.free(), func(col column) bool { return c.inTemplate(col.index) != "" }))
	asksContent := len(template.Used(c.req.Template, []string{"content"})) > 0
	if asksContent && !slices.ContainsFunc(c.Inputs, func(i int) bool { return c.inTemplate(i) == "content" }) {
		if col, ok, _ := c.named(c.free(), slices.Concat(contentNames, partNames), contentFlag); ok {
			c.Inputs = append(c.Inputs, col.index)
		}
	}
	if answer, ok := c.answerAmongInputs(); ok {
		c.Inputs = slices.DeleteFunc(c.Inputs, func(i int) bool { return i == answer.index })
	}
	if !slices.ContainsFunc(c.Inputs, func(i int) bool { return c.inTemplate(i) != "" }) {
		c.Inputs = nil
	}
	for _, i := range c.Inputs {
		c.Names = append(c.Names, cmp.Or(c.inTemplate(i), "content"))
	}
	c.Names = sheet.Unique(c.Names)
	return len(c.Inputs) > 0
}

// placeholderFor returns the name of a single input: the template's only placeholder, unless that names another column.
func (c *chooser) placeholderFor() string {
	names := template.Names(c.req.Template)
	if len(names) != 1 || slices.ContainsFunc(c.all, func(col column) bool { return c.inTemplate(col.index) != "" }) {
		return "content"
	}
	return names[0]
}

// storedInputs takes the columns that bear the names of a prompt's inputs.
func (c *chooser) storedInputs() error {
	for _, name := range c.Names {
		if i, err := c.find(name, contentFlag); err == nil && slices.Contains(c.Answers, i) {
			return c.namesAnswer(c.all[i], name)
		}
	}
	if err := c.addInputs(c.Names); err != nil {
		return err
	}
	if answer, ok := c.answerAmongInputs(); ok {
		return c.namesAnswer(answer, c.Names[slices.Index(c.Inputs, answer.index)])
	}
	return nil
}

func (c *chooser) namesAnswer(col column, name string) error {
	return sheet.Errorf(`the prompt's {%s} names the answer column %q of %s, so the model would be shown each row's answer: take its braces off in a new version, or if the column is an input, name every input with %[4]s`,
		name, Title(c.table, col.index), c.table.Name, contentFlag)
}

// answerAmongInputs returns the input that holds the answers, by its name or its labels, unless another column does.
// So {answer} is an input if another column grades it, and not if the model is meant to find it.
func (c *chooser) answerAmongInputs() (column, bool) {
	inputs := filter(c.all, func(col column) bool { return slices.Contains(c.Inputs, col.index) })
	switch {
	case len(c.Answers) > 0:
		return column{}, false
	case len(c.req.Labels) > 0 && !slices.ContainsFunc(c.free(), func(col column) bool { return col.holds(c.req.Labels) }):
		if holding := filter(inputs, func(col column) bool { return col.holds(c.req.Labels) }); len(holding) > 0 {
			return holding[0], true
		}
		return column{}, false
	case len(c.req.Labels)+len(c.req.Fields) > 0:
		return column{}, false
	}
	names := slices.Concat(labelNames[:sureLabelNames], verdictNames, referenceNames, expectedNames)
	if c.wantsAnswers && len(inputs) > 1 {
		names = slices.Concat(names, labelNames, answerNames)
	}
	inputs = filter(inputs, func(col column) bool {
		return !slices.Contains(verdictNames, col.name) || col.categorical() && c.wantsAnswers
	})
	answer, ok, _ := c.named(inputs, names, labelFlag)
	if !ok {
		return column{}, false
	}
	// Another column takes its place only if it plainly is what the prompt asks for. A topic or a level beside an answer is not.
	surer := names[:slices.Index(names, answer.name)]
	if !slices.Contains(slices.Concat(labelNames[:sureLabelNames], referenceNames, expectedNames), answer.name) {
		surer = slices.Concat(surer, labelNames, answerNames)
	}
	for _, plainly := range []func(column) bool{
		func(col column) bool {
			return slices.Contains(surer, col.name) || col.role == Answer || col.role == Label
		},
		func(col column) bool {
			return col.labelLike() && col.distinct > 1 && (words.Mentions(c.req.Template, Title(c.table, col.index)) ||
				!slices.ContainsFunc(col.values, func(v string) bool { return !words.Mentions(c.req.Template, v) }))
		},
	} {
		if others := filter(c.free(), plainly); len(others) > 0 {
			if len(others) == 1 && c.wantsAnswers && c.req.Kind != Texts && !NamesAnswer(others[0].name) {
				c.answerIn(others[0], Unknown)
			}
			return column{}, false
		}
	}
	return answer, true
}
