package columns

import (
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/table/sheet"
	"github.com/prompttune/prompttune/internal/text/grade"
)

var (
	gradeNames = slices.Concat(strings.Fields(`humangrade humanrating humanscore`), verdictNames, strings.Fields(`stars mark points similarity relevance note`))
	// commentEndings end the names of columns in which people say why they gave a grade.
	commentEndings = strings.Fields(`comment comments reason reasons reasoning rationale explanation justification critique feedback remark remarks note notes why
		kommentar begründung commentaire comentario comentário commento opmerking`)
)

// NamesGrade reports whether a name is a usual one for a column of grades.
func NamesGrade(name string) bool { return slices.Contains(gradeNames, Fold(name)) }

// grades reports whether a column is mostly numbers, or is the words of a usual scale.
func (c column) grades() bool {
	var folded []string
	numbers := 0
	for _, v := range c.values {
		if _, _, ok := grade.Number(v); ok {
			numbers++
		}
		folded = append(folded, grade.Fold(v))
	}
	slices.Sort(folded)
	_, ordered := grade.InOrder(slices.Compact(folded))
	return c.mostly(numbers) || ordered
}

// findGrades takes the column of grades before the inputs are chosen, since the one called "answer" is what was graded.
func (c *chooser) findGrades() error {
	if !c.req.Graded || len(c.Answers) > 0 {
		return nil
	}
	found := filter(c.free(), func(col column) bool {
		return col.role != Input && !c.wanted(col) && (col.grades() || col.holds(c.req.Labels)) && (!c.metadata(col) || NamesGrade(col.name))
	})
	col, ok, err := c.named(found, slices.Concat(gradeNames, labelNames), labelFlag)
	if !ok && len(found) == 0 { // words of no usual scale
		col, ok, err = c.named(filter(c.free(), column.categorical), gradeNames, labelFlag)
	}
	switch {
	case ok:
		c.answerIn(col, Labels)
	case err == nil && len(found) == 1:
		c.answerIn(found[0], Labels)
	case err == nil && len(found) > 1:
		return c.severalAnswers(found)
	}
	return err
}

// wanted reports whether the request names a column as an input.
func (c *chooser) wanted(col column) bool {
	named := strings.Split(strings.Join(slices.Concat(c.req.Content, c.req.Inputs, c.req.Usual), ","), ",")
	return slices.ContainsFunc(named, func(name string) bool {
		at, err := c.find(strings.TrimSpace(name), contentFlag)
		return err == nil && at == col.index
	}) ||
		!col.grades() && c.inTemplate(col.index) != ""
}

// findComments takes the column in which people explain their answers. It and any others like it would give
// those answers away, so they are kept from the inputs. A file's only text is no comment, whatever it is called.
func (c *chooser) findComments() (err error) {
	if c.req.Comment != "" {
		if c.Comment, err = c.find(c.req.Comment, "--comment-column"); err != nil {
			return err
		} else if c.wanted(c.all[c.Comment]) || slices.Contains(c.Answers, c.Comment) {
			return sheet.Errorf("column %q of %s is an input or the answer, and cannot hold the comments too: give --comment-column another", Title(c.table, c.Comment), c.table.Name)
		}
		c.all[c.Comment].role = Ignored
	}
	isComment := func(col column) bool {
		named := slices.ContainsFunc(commentEndings, func(ending string) bool { return strings.HasSuffix(col.name, ending) })
		return col.role != Input && !c.wanted(col) && !col.mostly(col.numbers) && (named || col.role == Answer && col.text())
	}
	if !c.req.Graded || !slices.ContainsFunc(c.free(), func(col column) bool { return !isComment(col) && (c.gradedText(col) || c.wanted(col)) }) {
		return nil
	}
	for _, col := range filter(c.free(), isComment) {
		if c.all[col.index].role = Ignored; c.Comment < 0 {
			c.Comment = col.index
		}
	}
	return nil
}

func (c *chooser) gradedText(col column) bool {
	return col.role == Input || col.role == 0 && !c.metadata(col) && !NamesLabel(col.name) && (col.text() || NamesInput(col.name) || NamesAnswer(col.name))
}

// gradedInputs takes every text, since a grade is of an answer to a question, or of how two texts compare.
func (c *chooser) gradedInputs() bool {
	if c.req.Graded && len(c.Names) == 0 && !slices.ContainsFunc(c.all, func(col column) bool { return col.role == Input }) {
		c.Inputs = indexes(filter(c.free(), c.gradedText))
	}
	return len(c.Inputs) > 0
}
