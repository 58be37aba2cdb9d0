package dataset

import (
	"maps"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/neardup"
)

// Groups numbers rows from zero so that duplicates and near-duplicates share a
// number. Duplicates differ only in case, spacing and punctuation;
// near-duplicates, in one word of eight or more. Texts that fill in a template
// are not near-duplicates if they make up more than a third of their class,
// since the class could not be divided otherwise.
func Groups(rows []Row) []int {
	numbers, groups := map[int32]int{}, make([]int, len(rows))
	for i, root := range groupRows(rows).Near {
		if _, ok := numbers[root]; !ok {
			numbers[root] = len(numbers)
		}
		groups[i] = numbers[root]
	}
	return groups
}

// Overlap returns those of rows that share a group with any of others: see [Groups].
func Overlap(rows, others []Row) []Row {
	var shared []Row
	for i, root := range groupRows(slices.Concat(others, rows)).Near[len(others):] {
		if int(root) < len(others) {
			shared = append(shared, rows[i])
		}
	}
	return shared
}

// A grouping holds each row's group in Near, as the index of its first row.
type grouping struct {
	neardup.Links
	// templated counts the rows whose groups were too large to keep together, and template is the first.
	templated, template int
}

func groupRows(rows []Row) grouping {
	classes := map[string]int{}
	for _, row := range rows {
		if _, ok := classes[row.Want[Answer]]; !ok {
			classes[row.Want[Answer]] = len(classes)
		}
	}
	if 4*len(classes) > len(rows) { // references, not labels
		clear(classes)
	}
	return newGrouping(len(rows), func(i int) string { return joinInputs(rows[i]) }, func(i int) int { return classes[rows[i].Want[Answer]] })
}

// group groups the set's rows, and after them any others.
func (s *Set) group(others []Row) grouping {
	text := func(i int) string {
		if i < s.Len() {
			return s.text(i)
		}
		return joinInputs(others[i-s.Len()])
	}
	class := func(i int) int {
		switch {
		case !s.hasLabels():
			return 0
		case i < s.Len():
			return int(s.strata[i])
		}
		return slices.Index(s.Labels, others[i-s.Len()].Want[Answer])
	}
	return newGrouping(s.Len()+len(others), text, class)
}

// maxVariants is how many texts a group may hold however small its class is.
const maxVariants = 5

func newGrouping(n int, text func(i int) string, class func(i int) int) grouping {
	g := grouping{Links: neardup.Find(n, text)}
	inGroup, inClass := make([]int32, n), map[int]int32{}
	for i, root := range g.Near {
		if int(g.Same[i]) == i {
			inGroup[root]++
			inClass[class(i)]++
		}
	}
	for i, root := range g.Near {
		if inGroup[root] > maxVariants && 3*inGroup[root] > inClass[class(int(root))] {
			g.Near[i] = g.Same[i]
			if g.templated++; g.templated == 1 {
				g.template = i
			}
		}
	}
	return g
}

// joinInputs returns a row's inputs as one text.
func joinInputs(row Row) string {
	var texts []string
	for _, name := range slices.Sorted(maps.Keys(row.Input)) {
		texts = append(texts, row.Input[name])
	}
	return strings.Join(texts, "\n")
}
