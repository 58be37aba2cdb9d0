package dataset

import (
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/table/columns"
	"github.com/prompttune/prompttune/internal/table/sheet"
	"github.com/prompttune/prompttune/internal/text/say"
)

// LabelledBy names the models that wrote some rows' answers. It is "" if people wrote them all.
func LabelledBy(rows []Row) string {
	var models []string
	for _, row := range rows {
		if row.By != "" && !slices.Contains(models, row.By) {
			models = append(models, row.By)
		}
	}
	slices.Sort(models)
	return strings.Join(models[:min(3, len(models))], " and ")
}

// ByModel counts the rows whose answers a model wrote, by model.
func (s *Set) ByModel() map[string]int {
	counts := map[string]int{}
	for _, model := range s.by {
		counts[model]++
	}
	return counts
}

// noteAuthor records who wrote the answer of the row that is being added, and whether the row is no fair sample.
func (l *loader) noteAuthor(rec sheet.Record) {
	by, chosen := l.predictedBy, l.picks.Pick >= 0 && l.picks.Of(rec) != columns.PickRandom
	if l.author >= 0 {
		by = strings.TrimSpace(rec.Cells[l.author])
	}
	if taught, ok := l.taught.Rows[rec.Line]; ok {
		by, chosen = l.taught.By, taught.Chosen
	}
	if by == columns.Corrected { // it was looked at because it seemed wrong
		by, chosen = "", true
	}
	if by != "" {
		l.set.by[l.set.Len()] = strings.Clone(by)
	}
	if chosen && l.set.chosen == nil {
		l.set.chosen = make([]bool, l.set.Len())
	}
	if l.set.chosen != nil {
		l.set.chosen = append(l.set.chosen, chosen)
	}
}

// peoplesRows returns the test rows of a file in which people labelled some rows and a model others: the people's, unless
// they are too few. They are at most as many as are left to learn from, or else the usual share.
func (p *splitter) peoplesRows() []int32 {
	s := p.set
	if len(s.by) == 0 || len(s.by) == s.Len() {
		return nil
	}
	var rows []int32
	for i, root := range p.groups.Near[:s.Len()] {
		if s.by[i] == "" && !s.isChosen(i) && p.sides[root] != seen {
			rows = append(rows, int32(i))
		}
	}
	if len(rows) < minTestRows {
		if len(rows) > 0 {
			p.warnf("only %s with a person's label can be tested on, and a test takes %d, so the model's labels are tested on too", say.Count(len(rows), "row"), minTestRows)
		}
		return nil
	}
	most := min(maxTestRows, max(len(s.by), int(testShare*float64(s.Len())), minTestRows))
	return s.interleave(rows, 0)[:min(len(rows), most)]
}
