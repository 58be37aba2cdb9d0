package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/prompttune/prompttune/internal/table/columns"
	"github.com/prompttune/prompttune/internal/table/sheet"
	"github.com/prompttune/prompttune/internal/text/value"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// A labelReader reads one label a row, or any number, and merges their spellings.
type labelReader struct {
	table  *sheet.Table
	opts   Options
	parser labelParser

	cells     map[string]int32     // the place in sets of each cell as written
	sets      [][]*spelling        // the labels of each distinct cell
	spellings map[string]*spelling // by the label as written
	classes   map[string]*class    // by labelKey
	rows      []int32              // each row's place in sets

	excluded, unmarked, blank, several sheet.Lines
	excludedLabels                     map[string]bool
}

type class struct {
	id, count int
	name      string
	given     bool // the options spell its name
	spellings []*spelling
}

type spelling struct {
	text  string
	count int
	class *class // nil if it is not among the classes asked for
}

func newLabelReader(table *sheet.Table, answers []int, opts Options) *labelReader {
	r := &labelReader{
		table: table, opts: opts, rows: make([]int32, 0, min(table.Lines, 1<<21)),
		cells: map[string]int32{}, spellings: map[string]*spelling{}, classes: map[string]*class{}, excludedLabels: map[string]bool{},
	}
	if len(answers) == 1 {
		r.parser = newLabelParser(table, answers[0], opts)
	}
	for _, name := range slices.Concat(opts.Like.Labels, opts.Classes) {
		if key := labelKey(name); r.classes[key] == nil && tidy(name) != "" {
			r.classes[key] = &class{id: len(r.classes), name: tidy(name), given: true}
		}
	}
	return r
}

// tidy returns a label trimmed and in NFC.
func tidy(label string) string {
	return norm.NFC.String(strings.TrimFunc(label, func(r rune) bool { return unicode.IsSpace(r) || r == 0 || r == '\u200b' || r == '\ufeff' }))
}

// labelKey is equal for labels that differ only in case, spacing, Unicode form, JSON's quotes or a full stop.
func labelKey(label string) string {
	words := strings.FieldsFunc(norm.NFKC.String(cases.Fold().String(tidy(columns.Unquoted(label)))), func(r rune) bool { return unicode.IsSpace(r) || r == '\u200b' })
	key := strings.Join(words, "")
	if strings.Trim(key, "0123456789") == "" {
		return strings.Join(words, " ") // "1 2" is not 12
	}
	if word, ok := strings.CutSuffix(key, "."); ok && word != "" && !strings.Contains(word, ".") {
		return word
	}
	// pandas writes a column of whole numbers with gaps in it as 1.0.
	if whole, ok := strings.CutSuffix(key, ".0"); ok && strings.Trim(whole, "-0123456789") == "" {
		return whole
	}
	return key
}

// errMultilabel asks for a file to be read again, with several labels a row.
var errMultilabel = errors.New("the rows have several labels")

func (r *labelReader) add(line int, cells []string) (bool, error) {
	id, ok := r.cells[cells[0]]
	if !ok {
		id = int32(len(r.sets))
		if err := r.addCell(strings.Clone(cells[0])); err != nil {
			return false, r.table.Errorf(line, "%w", err)
		}
	}
	set, kept := r.sets[id], 0
	for _, sp := range set {
		if sp.class != nil {
			sp.count++
			sp.class.count++
			kept++
		}
	}
	r.unmarked.AddIf(len(set) == 0, line)
	r.blank.AddIf(strings.TrimSpace(cells[0]) == "", line)
	r.excluded.AddIf(kept < len(set), line)
	r.several.AddIf(kept > 1, line)
	keep := kept > 0 || r.opts.Task == Multilabel
	if keep {
		r.rows = append(r.rows, id)
	}
	return keep, nil
}

func (r *labelReader) addCell(cell string) error {
	labels, err := r.parser.parse(cell)
	if err != nil {
		return err
	}
	var set []*spelling
	have := map[string]bool{}
	for _, text := range labels {
		if key := labelKey(text); key != "" && !have[key] {
			if have[key] = true; r.spellings[text] == nil {
				r.spellings[text] = &spelling{text: text}
				r.classify(r.spellings[text])
			}
			set = append(set, r.spellings[text])
		}
	}
	r.cells[cell], r.sets = int32(len(r.sets)), append(r.sets, set)
	switch single := len(set) < 2 || r.opts.Task == Multilabel; {
	case !single && r.opts.Task == "":
		return errMultilabel
	case !single && r.opts.Like.Task != "":
		return fmt.Errorf("the row has several labels (%s), and the prompt gives one: keep one", quoteAll(labels))
	case !single:
		return fmt.Errorf("the row has several labels (%s), and the task is %s: keep one, or pass --task multilabel", quoteAll(labels), r.opts.Task)
	case len(r.classes) <= maxLabels:
		return nil
	case r.joining().sure:
		return errMultilabel
	}
	return fmt.Errorf("the column has more than the limit of %d labels: name another with --label-column, or pass --task judged if it is free text", maxLabels)
}

// joining says whether the cells look like joined labels, if the task leaves that open.
func (r *labelReader) joining() joining {
	if r.opts.Task != "" {
		return joining{}
	}
	return findJoining(slices.Sorted(maps.Keys(r.cells)), r.opts.Classes)
}

const maxLabels = 10_000

func (r *labelReader) classify(sp *spelling) {
	key := labelKey(sp.text)
	switch {
	case len(r.opts.Classes) > 0 && !slices.ContainsFunc(r.opts.Classes, func(name string) bool { return labelKey(name) == key }):
		r.excludedLabels[tidy(sp.text)] = true
		return
	case r.classes[key] == nil:
		r.classes[key] = &class{id: len(r.classes)}
	}
	sp.class = r.classes[key]
	sp.class.spellings = append(sp.class.spellings, sp)
}

func (r *labelReader) finish(s *Set) error {
	if joined := r.joining(); joined.sure {
		return errMultilabel
	} else if joined.example != "" {
		s.warnf("a cell such as %s was read as one label; if %q joins several, pass --task multilabel, and otherwise --task multiclass", quote(joined.example), string([]rune(joined.example[strings.IndexAny(joined.example, joined.separator):])[0]))
	}
	// A prompt that was tuned on joined cells has such labels of its own.
	if like := r.opts.Like.Labels; len(like) > 0 && r.opts.Task != Multilabel && findJoining(like, nil).separator == "" {
		if joined := findJoining(slices.Sorted(maps.Keys(r.cells)), like); joined.sure {
			return sheet.Errorf("%s has rows with several labels, such as %s, and the prompt gives one: keep one in each row", s.Name, quote(joined.example))
		}
	}
	labelled := slices.ContainsFunc(slices.Collect(maps.Values(r.classes)), func(c *class) bool { return c.count > 0 })
	excludedLabels := quoteAll(slices.Sorted(maps.Keys(r.excludedLabels)))
	if !labelled && len(r.excludedLabels) > 0 {
		return sheet.Errorf("no label in %s is one of --classes: its labels are %s", s.Name, excludedLabels)
	}
	if !labelled {
		return sheet.Errorf("no row of %s has a label: fill them in, or name another column with --label-column", s.Name)
	}
	if r.opts.Task == Multilabel {
		s.warnOf(r.blank, "found %s with an empty cell, which was read as no label; remove any that are not labelled yet")
		s.warnOf(r.excluded, "dropped labels that are not in --classes from %s: %s", excludedLabels)
	} else {
		s.warnOf(r.unmarked, "left out %s in which no label is set")
		s.warnOf(r.excluded, "left out %s with a label that is not in --classes: %s", excludedLabels)
	}
	if 50*r.several.Count < s.Len() && r.opts.Like.Task == "" {
		s.warnOf(r.several, "found only %s with several labels; if that is a mistake, keep one in each, and the task will not be multilabel")
	}

	place := make([]int32, len(r.classes))
	var unknown []string
	s.Counts = map[string]int{}
	for i, c := range r.named(s) {
		place[c.id], s.Labels, s.Counts[c.name] = int32(i), append(s.Labels, c.name), c.count
		if len(r.opts.Like.Labels) > 0 && c.id >= len(r.opts.Like.Labels) {
			unknown = append(unknown, c.name)
		}
	}
	if len(unknown) > 0 {
		s.warnf("%s has labels that the prompt does not, so their rows will count as wrong: %s", s.Name, quoteAll(unknown))
	}
	if len(r.opts.Classes)+len(r.opts.Like.Labels) == 0 {
		s.checkNoLabelPlaceholders()
	}
	r.setAnswers(s, place)
	return s.chooseTask(r.opts)
}

// setAnswers gives the set its answers and strata. A row is stratified by its
// rarest label, which needs it most, and those with none by themselves.
func (r *labelReader) setAnswers(s *Set, place []int32) {
	answers, strata := make([]string, len(r.sets)), make([]int32, len(r.sets))
	for id, set := range r.sets {
		var places []int32
		for _, sp := range set {
			if sp.class != nil {
				places = append(places, place[sp.class.id])
			}
		}
		slices.Sort(places)
		names := []string{}
		strata[id] = int32(len(s.Labels))
		for i, p := range places {
			if names = append(names, s.Labels[p]); i == 0 || s.Counts[s.Labels[p]] < s.Counts[s.Labels[strata[id]]] {
				strata[id] = p
			}
		}
		if answers[id] = cmp.Or(names...); r.opts.Task == Multilabel {
			answers[id] = value.JSON(names)
		}
	}
	rows := r.rows
	s.strata = make([]int32, len(rows))
	for i, id := range rows {
		s.strata[i] = strata[id]
	}
	s.want = func(i int) map[string]string { return map[string]string{Answer: answers[rows[i]]} }
}

// named gives each class its commonest spelling, and returns the classes in order.
func (r *labelReader) named(s *Set) []*class {
	classes := slices.SortedFunc(maps.Values(r.classes), func(a, b *class) int { return a.id - b.id })
	var merges []string
	for _, c := range classes {
		counts := map[string]int{}
		var others []string
		for _, sp := range c.spellings {
			counts[tidy(sp.text)] += sp.count
		}
		for _, sp := range c.spellings {
			if !c.given && counts[tidy(sp.text)] > counts[c.name] {
				c.name = tidy(sp.text)
			}
		}
		for _, sp := range c.spellings {
			if sp.text != c.name && !slices.Contains(others, sp.text) {
				others = append(others, sp.text)
			}
		}
		if len(others) > 0 && (len(c.spellings) > 1 || c.given && tidy(others[0]) != c.name) {
			merges = append(merges, quoteAll(others)+" into "+quote(c.name))
		}
	}
	if len(merges) > 0 {
		s.warnf("merged labels that differ only in how they are written: %s", strings.Join(merges[:min(len(merges), 4*sheet.Shown)], "; "))
	}
	given := slices.IndexFunc(classes, func(c *class) bool { return !c.given })
	if given >= 0 {
		slices.SortFunc(classes[given:], func(a, b *class) int { return strings.Compare(a.name, b.name) })
	}
	return classes
}
