package columns

import (
	"cmp"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/table/sheet"
)

const labelFlag = "--label-column"

// askedAnswers takes the answer columns that the request names.
func (c *chooser) askedAnswers() error {
	name, flag, kind := c.req.Label, labelFlag, Labels
	switch {
	case c.req.Label != "" && c.req.Reference != "":
		return sheet.Errorf("a file has one answer column: give %s or --reference-column, not both", labelFlag)
	case c.req.Reference != "":
		name, flag, kind = c.req.Reference, "--reference-column", Texts
	case c.req.Label == "":
		c.fieldColumns()
		return nil
	}
	i, err := c.find(name, flag)
	if err != nil && c.askedMarks() {
		return nil
	} else if err != nil {
		return err
	}
	if kind == Texts {
		c.req.Kind = cmp.Or(c.req.Kind, Texts)
	}
	c.answerIn(c.all[i], kind)
	return nil
}

// fieldColumns takes a column for each field asked for, if the table has them
// all and no column of objects.
func (c *chooser) fieldColumns() {
	var found []int
	for _, field := range c.req.Fields {
		i, err := c.find(field, "--fields")
		if err != nil {
			return
		}
		found = append(found, i)
	}
	byPath := slices.ContainsFunc(c.req.Fields, func(field string) bool { return strings.Contains(field, ".") })
	if byPath || len(found) > 0 && !slices.ContainsFunc(c.all, func(col column) bool { return col.mostly(col.objects) && slices.Contains(answerNames, col.name) }) {
		c.Answers, c.Kind = found, Fields
	}
}

// answerIn takes one column as the answer. Its name suggests a kind, or Unknown.
func (c *chooser) answerIn(col column, suggested Kind) {
	c.Answers, c.suggested = []int{col.index}, suggested
}

// chooseKind says what a single answer column holds, once the inputs are known.
func (c *chooser) chooseKind() {
	if c.Kind != Unknown {
		return
	}
	switch col := c.all[c.Answers[0]]; {
	case c.req.Kind == Labels || c.req.Kind == Texts:
		c.Kind = c.req.Kind
	case col.mostly(col.lists) && col.objects == 0:
		c.Kind = c.listKind(col, c.suggested)
	case c.req.Kind == Objects && col.objects == 0:
		c.Kind = Fields
	case c.req.Kind == Unknown && col.mostly(col.objects) && allOneHot(c.table, col.index):
		c.Kind = Labels
	case c.req.Kind == Objects || col.mostly(col.objects):
		c.Kind = Objects
	case c.suggested != Unknown:
		c.Kind = c.suggested
	case col.role == Label || col.labelLike():
		c.Kind = Labels
	default:
		c.Kind = Texts
	}
}

// annotatedAnswers chooses among the columns that the file's format says were annotated.
func (c *chooser) annotatedAnswers(found []column) error {
	for _, prefer := range []func(column) bool{
		func(col column) bool { return col.holds(c.req.Labels) },
		func(col column) bool {
			return c.req.Kind == Objects && col.role != Label && col.mostly(col.objects+col.lists)
		},
		func(col column) bool { return c.req.Kind == Texts && col.text() },
		func(col column) bool { return slices.Contains(labelNames, col.name) },
		func(col column) bool { return col.distinct > 1 },
		func(col column) bool { return !col.text() }, // a text beside a choice is a remark
	} {
		if preferred := filter(found, prefer); len(preferred) > 0 {
			found = preferred
		}
	}
	switch {
	case len(found) == 1 && slices.Contains(labelNames, found[0].name):
		c.answerIn(found[0], Labels)
	case len(found) == 1:
		c.answerIn(found[0], Unknown)
	case c.req.Kind == Objects:
		c.Answers, c.Kind = indexes(found), Fields
	default:
		return c.severalAnswers(found)
	}
	return nil
}

func (c *chooser) severalAnswers(found []column) error {
	fewest := slices.MinFunc(found, func(a, b column) int { return a.distinct - b.distinct })
	return sheet.Errorf("cannot tell which column of %s holds the answers, since %s each look like labels: name it, as in %s %s, or several with --fields",
		c.table.Name, c.titles(found), labelFlag, c.titles([]column{fewest}))
}

// guessAnswers takes a model's predictions only if no other column holds answers.
func (c *chooser) guessAnswers() error {
	if len(c.Answers) > 0 {
		return nil
	}
	err := c.findAnswers()
	predicted := filter(c.all, func(col column) bool { return col.role == Predicted && len(col.values) > 0 })
	switch {
	case len(predicted) == 0:
	case len(c.Answers) > 0:
		c.warnf("the predictions that run --data wrote in %s were not taken as answers; if they were checked, name them with %s", c.titles(predicted), labelFlag)
	case err == nil:
		c.Kind = Unknown
		c.answerIn(predicted[len(predicted)-1], Unknown)
		c.warnf("the answers in %s are predictions that run --data wrote; unless a person has checked them, a score only says how often the new answers agree with that model", c.titles(predicted[len(predicted)-1:]))
	}
	return err
}

// findAnswers goes by the file's format, then by the columns' names, and then by their values.
func (c *chooser) findAnswers() error {
	if annotated := filter(c.free(), func(col column) bool { return col.role == Answer || col.role == Label }); len(annotated) > 0 {
		return c.annotatedAnswers(annotated)
	}
	for _, usual := range []struct {
		names []string
		kind  Kind
	}{{labelNames, Labels}, {referenceNames, Texts}, {answerNames, Unknown}} {
		col, ok, err := c.named(c.free(), usual.names, labelFlag)
		if err != nil {
			return err
		}
		if ok && c.suits(col, usual.kind) {
			c.answerIn(col, usual.kind)
			c.warnOfOtherAnswers(col)
			return nil
		}
	}
	return c.answersByValue()
}

// suits reports whether a column whose name suggests a kind can hold the kind asked for.
func (c *chooser) suits(col column, suggested Kind) bool {
	if c.req.Kind == Objects {
		return col.mostly(col.objects + col.lists)
	}
	if c.req.Kind == Texts && suggested == Labels {
		_, better, _ := c.named(c.free(), slices.Concat(referenceNames, answerNames), labelFlag)
		return !better
	}
	return true
}

func (c *chooser) warnOfOtherAnswers(chosen column) {
	others := filter(c.free(), func(col column) bool {
		return NamesAnswer(col.name) && !slices.Equal(col.values, chosen.values)
	})
	if len(others) > 0 {
		c.warnf("the answers were taken from column %q, not from %s; choose with %s", Title(c.table, chosen.index), c.titles(others), labelFlag)
	}
}

func (c *chooser) answersByValue() error {
	rest := filter(c.free(), func(col column) bool { return !c.metadata(col) })
	objects := filter(rest, func(col column) bool { return col.mostly(col.objects + col.lists) })
	inText := filter(rest, func(col column) bool { return col.foundIn(c.table, c.Inputs) })
	vague := filter(rest, func(col column) bool { return slices.Contains(vagueNames, col.name) })
	categories := filter(rest, func(col column) bool { return col.labelLike() && col.distinct > 1 })
	empty := filter(c.all, func(col column) bool {
		return len(col.values) == 0 && slices.Contains(slices.Concat(labelNames, answerNames), col.name)
	})
	labelled := filter(rest, func(col column) bool { return col.holds(c.req.Labels) })
	marks := c.markColumns(rest)
	switch want := c.req.Kind; {
	case len(marks) > 0 && (want == Labels || want == Unknown && len(inText) == 0):
		c.Answers, c.Kind = indexes(marks), Labels
	case len(empty) > 0 && (want == Labels || want == Unknown && slices.Contains(labelNames, empty[0].name)):
		c.answerIn(empty[0], Labels) // the labelled rows may come later
	case len(empty) > 0 && want != Texts:
		return sheet.Errorf("column %s of %s is empty: fill in the answers, or name another column with %s", c.titles(empty[:1]), c.table.Name, labelFlag)
	case len(labelled) == 1 && (want == Labels || want == Unknown):
		c.answerIn(labelled[0], Labels)
	case len(objects) == 1 && (len(rest) == 1 && len(vague) == 0 || want == Objects && (objects[0].objects > 0 || len(rest) == 1 || c.listKind(objects[0], Unknown) == Spans)):
		c.answerIn(objects[0], Unknown)
	case len(c.req.Fields) > 0:
		for _, field := range c.req.Fields {
			if _, err := c.find(field, "--fields"); err != nil {
				return err
			}
		}
	case len(rest) > 0 && want == Objects, want == Unknown && (len(inText) > 1 || len(rest) == 1 && len(inText) == 1 && len(categories)+len(vague) == 0):
		c.Answers, c.Kind = indexes(rest), Fields
		if doubtful := filter(rest, func(col column) bool { return !col.foundIn(c.table, c.Inputs) }); len(doubtful) > 0 {
			c.warnf("the fields include %s, whose values are seldom in the text; choose the fields with --fields", c.titles(doubtful))
		}
	case len(rest) == 0 && (want == Unknown || want == Texts), want == Texts && (len(rest) > 1 || !rest[0].text()):
		c.Kind = Texts
	case len(rest) == 1 && len(vague) == 0:
		c.answerIn(rest[0], Unknown)
	case len(vague) == 1:
		c.answerIn(vague[0], Labels)
	case len(categories) == 1:
		c.answerIn(categories[0], Labels)
	case len(categories) > 1:
		return c.severalAnswers(categories)
	default:
		return sheet.Errorf("cannot tell which column of %s holds the answers: name it with %s or --reference-column, or several with --fields (the columns are %s%s)",
			c.table.Name, labelFlag, c.titles(c.all), c.pathAdvice())
	}
	return nil
}
