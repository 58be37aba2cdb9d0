package dataset

import (
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/table/columns"
	"github.com/prompttune/prompttune/internal/table/sheet"
	"github.com/prompttune/prompttune/internal/text/grade"
)

// A gradeReader reads one grade a row: a number, or a word of an ordered scale.
type gradeReader struct {
	table *sheet.Table
	opts  Options
	// given holds the grades that the options list, in order.
	given []string

	// cells holds each distinct cell, lines where each first stands, and rows each row's place among them.
	cells    []string
	lines    []int
	places   map[string]int32
	rows     []int32
	excluded sheet.Lines
}

func newGradeReader(table *sheet.Table, opts Options) *gradeReader {
	r := &gradeReader{table: table, opts: opts, places: map[string]int32{}}
	for _, name := range opts.Classes {
		r.given = append(r.given, tidy(name))
	}
	if scale := grade.NewScale(r.given); scale.Numeric {
		r.given, _ = grade.InOrder(r.given)
	}
	return r
}

func (r *gradeReader) add(line int, cells []string) (bool, error) {
	cell := tidy(columns.Unquoted(cells[0]))
	place, known := r.places[grade.Fold(cell)]
	if !known {
		place = int32(len(r.cells))
		if scale := grade.NewScale(r.given); len(r.given) > 0 {
			if v, ok := scale.Value(cell); !ok || !slices.Contains(scale.Values, v) {
				r.excluded.Add(line)
				return false, nil
			}
		}
		r.places[grade.Fold(cell)], r.cells, r.lines = place, append(r.cells, strings.Clone(cell)), append(r.lines, line)
	}
	r.rows = append(r.rows, place)
	return true, nil
}

func (r *gradeReader) finish(s *Set) (err error) {
	switch {
	case r.opts.Positive != "":
		return sheet.Errorf("--positive is for a classification with two labels, and the task is graded: leave it out")
	case len(r.rows) == 0:
		return sheet.Errorf("no row of %s has a grade, or one of --classes: fill them in, or name another column with --label-column", s.Name)
	}
	s.Task, s.Counts = Graded, map[string]int{}
	s.warnOf(r.excluded, "left out %s with a grade that is not in --classes")
	if s.Labels, s.Continuous, err = r.scale(); err != nil {
		return err
	}
	scale := grade.NewScale(s.Labels)
	if !scale.Ascends() {
		return sheet.Errorf("%s needs at least two different grades, and has %s: add rows with another, or name another column with --label-column", s.Name, quoteAll(s.Labels))
	}
	answers, strata := make([]string, len(r.cells)), make([]int32, len(r.cells))
	var beyond sheet.Lines
	for i, cell := range r.cells {
		v, ok := scale.Value(cell)
		if !ok {
			return r.table.Errorf(r.lines[i], "%s is no grade on the scale from %s to %s: correct it, or empty the cell", quote(cell), s.Labels[0], s.Labels[len(s.Labels)-1])
		}
		beyond.AddIf(v < scale.Low() || v > scale.High(), r.lines[i])
		if strata[i], answers[i] = int32(scale.Nearest(v)), grade.Write(v); scale.Values[strata[i]] == v {
			answers[i] = s.Labels[strata[i]]
		}
	}
	s.warnOf(beyond, "found %s with a grade beyond the prompt's scale, which it can never give")
	rows := r.rows
	for _, place := range rows {
		s.strata = append(s.strata, strata[place])
		s.Counts[s.Labels[strata[place]]]++
	}
	s.want = func(i int) map[string]string { return map[string]string{Answer: answers[rows[i]]} }
	return nil
}

// scale returns the grades that a model chooses from, and whether any number between them is one too.
func (r *gradeReader) scale() (names []string, continuous bool, err error) {
	var numbers []float64
	word, outOf := -1, ""
	for i, cell := range r.cells {
		switch v, top, ok := grade.Number(cell); {
		case !ok && word < 0:
			word = i
		case top != "" && outOf != "" && top != outOf:
			return nil, false, r.table.Errorf(r.lines[i], "the grade %s is out of %s, and others are out of %s: put all on one scale", quote(cell), top, outOf)
		case ok:
			if numbers = append(numbers, v); top != "" {
				outOf = top
			}
		}
	}
	switch like := r.opts.Like; {
	case len(r.opts.Classes) > 0:
		return r.given, false, nil
	case like.Task == Graded && len(like.Labels) > 0:
		return like.Labels, like.Continuous, nil
	case word < 0:
		names, continuous = grade.Steps(numbers)
		for _, cell := range r.cells { // the words of "1 - poor" say what the grade means
			if v, _, _ := grade.Number(cell); !continuous && grade.Words(cell) != "" {
				if at := slices.Index(names, grade.Write(v)); at >= 0 {
					names[at] = cell
				}
			}
		}
		return names, continuous, nil
	case len(numbers) > 0:
		return nil, false, r.table.Errorf(r.lines[word], "the grade %s is no number, as others are: correct it, or empty the cell to leave the row out", quote(r.cells[word]))
	}
	if names, ok := grade.InOrder(r.cells); ok {
		return names, false, nil
	}
	return nil, false, sheet.Errorf("cannot tell the order of the grades of %s (%s): list them with --classes, the lowest first", r.table.Name, quoteAll(r.cells))
}

// hintAtGrades points out labels that look like grades. They stay classes, since numbers may be mere codes.
func (s *Set) hintAtGrades() {
	if ordered, ok := grade.InOrder(s.Labels[:min(len(s.Labels), 4*grade.MostSteps)]); ok && len(ordered) > 2 && s.hasLabels() {
		if len(ordered) <= grade.MostSteps || columns.NamesGrade(s.AnswerColumns[0]) {
			s.warnf("the labels look like grades from %s to %s, and are taken as classes, so a near miss counts as much as a far one; if they are grades, pass --task graded", ordered[0], ordered[len(ordered)-1])
		}
	}
}
