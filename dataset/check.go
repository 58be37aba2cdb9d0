package dataset

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	"github.com/prompttune/prompttune/internal/table/sheet"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/llm"
)

// check adds the warnings about the rows themselves.
func (s *Set) check(contextSize int, separator string) {
	s.checkDuplicates()
	s.checkLengths(cmp.Or(contextSize, llm.DefaultContextSize))
	if s.hasLabels() {
		s.checkClasses()
		s.checkJoinedRows(separator)
	}
	s.checkTypos()
	for column := range s.Inputs {
		if how := s.givesAway(column); how != "" {
			s.warnf("input column %q gives the answer away (%s), so scores will be too high, unless the texts that you run later give it away too", s.InputColumns[column], how)
		}
	}
}

func (s *Set) checkDuplicates() {
	var same, conflicting, near sheet.Lines
	for i := range s.Len() {
		switch first, root := int(s.groups.Same[i]), int(s.groups.Near[i]); {
		case first != i && s.sameAnswer(first, i):
			same.AddPair(s.line(first), s.line(i))
		case first != i:
			conflicting.AddPair(s.line(first), s.line(i))
		case root != i:
			near.AddPair(s.line(root), s.line(i))
		}
	}
	answers := "answers"
	if len(s.Labels) > 0 {
		answers = "labels"
	}
	s.warnOf(conflicting, "found the same text with different %[2]s in %[1]s; they conflict, and no prompt can get both right", answers)
	s.warnOf(same, "found duplicates in %s; such a text counts more than once in a score")
	s.warnOf(near, "found near-duplicates, with one word or a signature changed, in %s; such a text counts more than once in a score")
}

func (s *Set) sameAnswer(a, b int) bool {
	if s.hasLabels() {
		return s.strata[a] == s.strata[b]
	}
	return maps.EqualFunc(s.want(a), s.want(b), value.Equal)
}

func (s *Set) checkLengths(contextSize int) {
	room := contextSize - min(256, contextSize/4) // for the instruction and the reply
	var long sheet.Lines
	for i := range s.Len() {
		text := s.text(i)
		if len(text) > room {
			// A token is about four bytes of English, or one character of another script.
			others := (len(text) - utf8.RuneCountInString(text)) / 2
			long.AddIf((len(text)-others)/4+others/2 > room, s.line(i))
		}
	}
	s.warnOf(long, "found %s probably too long for a context of %d tokens; such a row counts as wrong, so shorten it or raise --context-size", contextSize)
}

// minClassRows lets a class have a row or two in each part of a split.
const minClassRows = 5

// labelsBySize returns the labels, the rarest first, and then those of them that have rows.
func (s *Set) labelsBySize() (all, present []string) {
	all = slices.SortedStableFunc(slices.Values(s.Labels), func(a, b string) int { return s.Counts[a] - s.Counts[b] })
	return all, slices.DeleteFunc(slices.Clone(all), func(label string) bool { return s.Counts[label] == 0 })
}

// checkForTuning warns of problems that matter when the rows are tuned on, and not when they are only scored.
func (p *splitter) checkForTuning() {
	s := p.set
	if s.groups.Templated > 0 {
		p.warnf("%d rows, from line %d on, are near-duplicates that fill in a template; some will be learned from and others tested on, so scores say little about texts that are worded otherwise",
			s.groups.Templated, s.line(s.groups.Template))
	}
	all, present := s.labelsBySize()
	var small []string
	for _, label := range all {
		if s.Counts[label] < minClassRows {
			small = append(small, fmt.Sprintf("%s has %d", quote(label), s.Counts[label]))
		}
	}
	if s.Task == Graded { // a rare grade is learned from its neighbours
		return
	} else if len(present) == 1 {
		p.warnf("there is only one class, %s, and tuning needs rows of at least two", quote(present[0]))
	} else if len(small) > 0 {
		p.warnf("a class with fewer than %d rows is too small to learn and to test: %s", minClassRows, sheet.List(small, len(small)))
	}
}

func (s *Set) checkClasses() {
	_, present := s.labelsBySize()
	if s.Len() >= 10 && 4*len(present) > 3*s.Len() {
		s.warnf("nearly every row has a label of its own; if the answers are free text, pass --task judged")
	}
	rarest, commonest := present[0], present[len(present)-1]
	if s.Counts[commonest] > 3*s.Counts[rarest] {
		s.warnf("the classes are imbalanced: %s has %d rows and %s has %d, so always answering %[1]s has an accuracy of %.0[5]f%%",
			quote(commonest), s.Counts[commonest], quote(rarest), s.Counts[rarest], 100*float64(s.Counts[commonest])/float64(s.Len()))
	}
}

// meansNoLabel reports whether a label is a placeholder, such as "N/A", that tools write in an unlabelled row.
func (s *Set) meansNoLabel(label string) bool {
	_, plus := s.Counts["+"]
	_, lower := s.Counts["-2"]
	switch strings.ToLower(label) {
	case "-":
		return !plus
	case "-1", "-1.0":
		return len(s.Labels) > 2 && !lower
	}
	return slices.Contains([]string{"--", "–", "—", "?", "??", "-100", "n/a", "#n/a", "na", "<na>", "nan", "null", "tbd", "todo", "unlabeled", "unlabelled"}, strings.ToLower(label))
}

func (s *Set) checkNoLabelPlaceholders() {
	var marks, others []string
	for _, label := range s.Labels {
		if s.meansNoLabel(label) {
			marks = append(marks, fmt.Sprintf("%s (%d of the rows)", quote(label), s.Counts[label]))
		} else {
			others = append(others, label)
		}
	}
	example := ""
	if list := strings.Join(others, ","); len(list) <= 100 && strings.Count(list, ",") == len(others)-1 {
		example = ", as in --classes " + strconv.Quote(list)
	}
	if len(marks) > 0 && len(others) > 0 {
		s.warnf("%s was read as a label but may mean that a row has none; to leave it out, name the others with --classes%s", sheet.List(marks, len(marks)), example)
	}
}

// checkTypos finds rare labels that are one typo from a commoner one.
func (s *Set) checkTypos() {
	if len(s.Labels) > 500 || s.Task == Graded {
		return
	}
	letters := func(label string) string { return strings.ReplaceAll(spaced(label), " ", "") }
	var pairs []string
	for _, rare := range s.Labels {
		for _, common := range s.Labels {
			if s.Counts[rare] == 0 || s.meansNoLabel(rare) || 2*s.Counts[rare] > s.Counts[common] {
				continue
			}
			a, b := letters(rare), letters(common)
			if a == b && a != "" || len(b) > 4 && s.Counts[rare] < minClassRows && !strings.ContainsAny(a+b, "0123456789") && levenshtein.ComputeDistance(a, b) == 1 {
				pairs = append(pairs, quote(rare)+" for "+quote(common))
			}
		}
	}
	if len(pairs) > 0 {
		s.warnf("some labels may be mistyped, and were kept as separate labels: %s", sheet.List(pairs, len(pairs)))
	}
}

// checkJoinedRows finds texts in which two stray quotes have joined rows, which is still valid CSV.
func (s *Set) checkJoinedRows(separator string) {
	var joined sheet.Lines
	for i := range s.Len() {
		if first, _, ok := strings.Cut(s.cells.at(i, 0), "\n"); ok && separator != "" {
			_, isLabel := s.Counts[strings.TrimSpace(first[strings.LastIndex(first, separator)+1:])]
			joined.AddIf(isLabel && strings.Contains(first, separator), s.line(i))
		}
	}
	s.warnOf(joined, "found %s with a text that seems to hold the rows after it; look for an unclosed quote, or pass --quotes plain")
}

// givesAway says how an input column reveals the answer in nearly all of a sample of rows, or returns "".
func (s *Set) givesAway(column int) string {
	step := 1 + s.Len()/2000
	var rows, holds, names int
	labelsOf := map[string]map[int32]int{}
	for i := 0; i < s.Len(); i += step {
		rows++
		text := spaced(s.cells.at(i, column))
		if !s.hasLabels() && s.Task != Graded {
			if len(s.AnswerColumns) == 1 && s.Task != Multilabel && s.Task != Tools && s.copiesAnswer(text, i) {
				holds++
			}
			continue
		}
		if labelsOf[text] == nil {
			labelsOf[text] = map[int32]int{}
		}
		labelsOf[text][s.strata[i]]++
		other := s.Labels[(int(s.strata[i])+1)%len(s.Labels)]
		if own := spaced(s.Labels[s.strata[i]]); strings.Contains(text, own) && !strings.Contains(strings.Replace(text, own, " ", 1), spaced(other)) {
			names++
		}
	}
	decided := 0
	for _, counts := range labelsOf {
		decided += slices.Max(slices.Collect(maps.Values(counts)))
	}
	switch nearlyAll := func(n int) bool { return rows >= 4 && 20*n >= 19*rows }; {
	case nearlyAll(holds):
		return "it holds the answer"
	case nearlyAll(names):
		return "it names the label"
	case len(s.Inputs) > 1 && len(s.Labels) > 1 && 3*len(labelsOf) <= rows && len(labelsOf) >= len(s.Labels) && 100*decided >= 99*rows:
		return "each of its values goes with one label"
	}
	return ""
}

// copiesAnswer reports whether a text is mostly its row's answer. A passage that
// holds a short answer gives nothing away, and nor does a text that an answer is cut from.
func (s *Set) copiesAnswer(text string, i int) bool {
	answer := spaced(s.cells.at(i, len(s.Inputs)))
	if s.Task == Extraction {
		return strings.HasPrefix(strings.TrimSpace(s.cells.at(i, len(s.Inputs))), "{") && strings.Contains(text, answer)
	}
	return 2*len(answer) > len(text) && strings.Contains(text, answer)
}

// spaced returns a text's words in lower case, with a space on either side of each.
func spaced(text string) string {
	return " " + strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), " ") + " "
}
