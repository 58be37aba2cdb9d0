package columns

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/prompttune/prompttune/internal/table/sheet"
	"github.com/prompttune/prompttune/internal/text/fieldtype"
	"github.com/prompttune/prompttune/internal/text/pyliteral"
)

// A leaf is a path into a column's JSON that ends at plain values.
type leaf struct {
	column
	path string
	// depth counts the objects on the way, and quoted the values that are a piece of their row's input.
	depth, quoted int
}

// leaves returns those of the columns that hold JSON. Of a list, only the first item is followed.
func (c *chooser) leaves(of []column) (found []leaf) {
	const most = 200
	place := map[string]int{}
	for _, col := range filter(of, func(col column) bool { return col.mostly(col.objects + col.lists) }) {
		for _, rec := range c.table.Head[:min(len(c.table.Head), 100)] {
			walk(Title(c.table, col.index), rec.Cells[col.index], 0, func(path, text string, depth int) {
				if _, ok := place[path]; !ok && len(found) < most {
					place[path], found = len(found), append(found, leaf{column: column{index: col.index}, path: path, depth: depth})
				} else if !ok {
					return
				}
				l := &found[place[path]]
				if l.values = append(l.values, text); slices.ContainsFunc(c.Inputs, func(i int) bool { return IsPieceOf(rec.Cells[i], text) }) {
					l.quoted++
				}
			})
		}
	}
	for i, l := range found {
		found[i].column = profileOf(l.index, Fold(l.path[strings.LastIndex(l.path, ".")+1:]), l.values)
	}
	return found
}

// IsPieceOf reports whether a value stands in a longer text, in any letter case or as another spelling of a number or date.
func IsPieceOf(text, value string) bool {
	return len(value) < len(text) && strings.Contains(strings.ToLower(text), strings.ToLower(value)) || len(value) > 3 && fieldtype.SpelledIn(text, value)
}

func walk(path, text string, depth int, visit func(path, text string, depth int)) {
	if text = strings.TrimSpace(text); text == "" || text == "{}" || strings.Count(path, ".") > sheet.MaxNesting {
		return
	}
	if items, ok := pyliteral.List(text); ok {
		item, _ := sheet.CellOf(append(items, nil)[0])
		walk(path+".0", item, depth, visit)
	} else if text[0] == '{' && pyliteral.Len(text) == len(text) {
		object, _ := pyliteral.JSON(text)
		for _, m := range sheet.Members([]byte(object)) {
			member, _ := sheet.CellOf(m.Value)
			walk(path+"."+m.Name, member, depth+1, visit)
		}
	} else if depth > 0 {
		visit(path, text, depth)
	}
}

// listPaths gives the likeliest paths first, each with a value.
func listPaths(leaves []leaf, likely func(leaf) bool) string {
	unlikely := slices.DeleteFunc(slices.Clone(leaves), likely)
	leaves = append(slices.DeleteFunc(slices.Clone(leaves), func(l leaf) bool { return !likely(l) }), unlikely...)
	var shown []string
	for _, l := range leaves[:min(len(leaves), 8)] {
		shown = append(shown, fmt.Sprintf("%s (%.30q)", l.path, l.values[0]))
	}
	if len(shown) < len(leaves) {
		shown = append(shown, "and "+strconv.Itoa(len(leaves)-len(shown))+" more")
	}
	return strings.Join(shown, ", ")
}

func (l leaf) likelyAnswer() bool { return NamesAnswer(l.name) || l.categorical() && l.distinct > 1 }

// pathAdvice names the paths that a flag can take besides columns, or is "".
func (c *chooser) pathAdvice() string {
	if leaves := slices.DeleteFunc(c.leaves(c.all), func(l leaf) bool { return l.distinct == 1 && len(l.values) > 2 }); len(leaves) > 0 {
		return ", or a path: " + listPaths(leaves, leaf.likelyAnswer)
	}
	return ""
}

// checkNoNestedText refuses to guess the input among some columns, if JSON in another holds a likelier text.
func (c *chooser) checkNoNestedText(guesses []column) error {
	longest := 0
	for _, col := range filter(guesses, column.text) {
		longest = max(longest, col.length)
	}
	all := c.leaves(c.free())
	texts := slices.DeleteFunc(slices.Clone(all), func(l leaf) bool {
		return !l.mostly(l.prose) && !NamesInput(l.name) || l.length <= longest || longest > 0 && NamesAnswer(c.all[l.index].name)
	})
	if len(texts) == 0 {
		return nil
	}
	advice := ""
	if answers := slices.DeleteFunc(all, func(l leaf) bool { return l.text() && !NamesAnswer(l.name) || l.distinct < 2 }); len(answers) > 0 && c.wantsAnswers && len(c.Answers) == 0 {
		advice = fmt.Sprintf(". For the answer, give %s one of %s", labelFlag, listPaths(answers, leaf.likelyAnswer))
	}
	return sheet.Errorf("cannot tell which part of the JSON in %s is the input: give %s one of %s%s", c.table.Name, contentFlag, listPaths(texts, leaf.text), advice)
}

// checkNoNestedAnswer refuses answers that no flag or format named, if they may as well lie within some column's JSON.
// Objects are fields where some member stands in the text, or where they are flat and their column's name says that they are answers.
func (c *chooser) checkNoNestedAnswer() error {
	if c.req.Label+c.req.Reference != "" || c.req.Kind == Objects || c.req.Kind == Texts || len(c.Answers) > 1 {
		return nil
	}
	named := false
	for _, i := range c.Answers {
		col := c.all[i]
		if named = NamesAnswer(col.name); col.role != 0 || col.holds(c.req.Labels) {
			return nil
		}
		own := c.leaves([]column{col})
		marks := !slices.ContainsFunc(own, func(l leaf) bool { _, ok := Mark(l.values[0]); return !ok })
		flat := !slices.ContainsFunc(own, func(l leaf) bool { return l.depth > 1 })
		quoted := slices.ContainsFunc(own, func(l leaf) bool { return l.mostly(l.quoted) && (l.length > 1 || l.distinct > 2) })
		if c.Kind != Spans && !marks && !quoted && (!named || !flat && !slices.Contains(slices.Concat(expectedNames, []string{"fields", "entities"}), col.name)) {
			return c.whichAnswer(own, fmt.Sprintf("; to extract all of it as fields, pass %s %s", labelFlag, c.titles([]column{col})))
		}
	}
	if named {
		return nil
	}
	if others := c.leaves(c.free()); slices.ContainsFunc(others, func(l leaf) bool { return NamesAnswer(l.name) && l.distinct > 1 }) {
		return c.whichAnswer(others, ", or a column: "+c.titles(c.all))
	}
	return nil
}

func (c *chooser) whichAnswer(leaves []leaf, more string) error {
	return sheet.Errorf("cannot tell which part of the JSON in %s is the answer: give %s one of %s%s", c.table.Name, labelFlag, listPaths(leaves, leaf.likelyAnswer), more)
}
