package screen

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/prompttune/prompttune/internal/app/report"
	"github.com/prompttune/prompttune/internal/cli/term"
	"github.com/prompttune/prompttune/internal/text/say"
)

// stages says, under a heading, what answered how many rows, and how many rows are unsure.
func (p *Printer) stages(heading string, m report.Measure) {
	if len(m.Stages) > 0 || m.Unsure != "" {
		p.heading("%s", heading)
	}
	if len(m.Stages) > 0 {
		t := p.newTable("ssrrrr", "answered by", "stage", "rows", "share", "accuracy", "time/row")
		for _, s := range m.Stages {
			t.Add(plain, s.Title, s.Name, say.Number(s.Rows), s.Share, say.Score(s.Score), rowSeconds(s.Seconds))
		}
		p.print(t)
	}
	p.say(indent, plain, "%s", m.Unsure)
}

// breakdown shows where a score comes from: by label, or by field.
func (p *Printer) breakdown(m report.Measure) {
	switch {
	case m.Matrix != nil:
		if p.labels(m.Matrix.Kind, m.Matrix.Labels, m.Matrix.Counts()); m.Fields != nil {
			p.fields(m.Fields)
		}
	case m.TallyKind != "":
		p.tallies(m.TallyKind, m.Tallies)
	case m.Fields != nil:
		p.fields(m.Fields)
	default:
		p.blank()
	}
	p.say(indent, plain, "%s", m.WholeRows)
}

// tallies shows the precision and recall of each label or field, where a row can have several labels or items.
func (p *Printer) tallies(kind string, all []report.Tally) {
	const most = 20
	p.heading("Answers by %s, the most mistakes first", kind)
	t := p.newTable("srrrrrr", kind, "wanted", "missed", "extra", "precision", "recall", "F1")
	for _, c := range all[:min(most, len(all))] {
		t.Add(plain, c.Name, say.Number(c.Wanted), say.Number(c.Missed()), say.Number(c.Extra()), say.Score(c.Precision()), say.Score(c.Recall()), say.Score(c.F1()))
	}
	p.print(t)
	if len(all) > most {
		p.say(indent, p.style.Dim, "… and %s more, which --json lists.", say.Number(len(all)-most))
	}
}

// labels shows the confusion matrix with its columns named, or else numbered, or
// where neither can be read, the labels with the most mistakes.
func (p *Printer) labels(kind string, labels []string, confusion [][]int) {
	const mostInMatrix = 12
	if len(labels) > mostInMatrix {
		p.weakestLabels(kind, labels, confusion)
		return
	}
	matrix := p.matrix(labels, confusion, false)
	if !matrix.Fits(p.width - len(indent)) {
		matrix = p.matrix(labels, confusion, true)
	}
	p.heading("Answers by %s", kind)
	p.print(matrix)
}

func (p *Printer) matrix(labels []string, confusion [][]int, numbered bool) *term.Table {
	names, columns := slices.Clone(labels), slices.Clone(labels)
	for i := 0; numbered && i < len(labels); i++ {
		columns[i] = strconv.Itoa(i + 1)
		names[i] = columns[i] + " " + labels[i]
	}
	if slices.ContainsFunc(confusion, func(row []int) bool { return row[len(labels)] > 0 }) {
		columns = append(columns, "unusable")
	}
	t := p.newTable("s"+strings.Repeat("r", len(columns)+1), slices.Concat([]string{`wanted \ answered`}, columns, []string{"right"})...)
	for i, counts := range confusion {
		texts := []string{names[i]}
		for _, n := range counts[:len(columns)] {
			texts = append(texts, say.Number(n))
		}
		row := t.Add(plain, append(texts, share(counts[i], sum(counts)))...)
		for j, n := range counts[:len(columns)] {
			if n == 0 {
				row[j+1] = term.Cell{Text: "·", Colour: p.style.Dim}
			} else if j == i {
				row[j+1].Colour = p.style.Green
			}
		}
	}
	return t
}

func (p *Printer) weakestLabels(kind string, labels []string, confusion [][]int) {
	const most = 10
	missed := func(i int) int { return sum(confusion[i]) - confusion[i][i] }
	var weak []int
	perfect := 0
	for i := range labels {
		if missed(i) > 0 {
			weak = append(weak, i)
		} else if confusion[i][i] > 0 {
			perfect++
		}
	}
	slices.SortStableFunc(weak, func(a, b int) int { return cmp.Compare(missed(b), missed(a)) })

	p.heading("%ss with the most mistakes", report.Capital(kind))
	t := p.newTable("srsr", "wanted", "right", "most often answered", "times")
	answers := append(slices.Clone(labels), "(unusable)")
	for _, i := range weak[:min(most, len(weak))] {
		wrong := slices.Clone(confusion[i])
		wrong[i] = 0
		times := slices.Max(wrong)
		t.Add(plain, labels[i], say.Number(confusion[i][i])+" of "+say.Number(sum(confusion[i])), answers[slices.Index(wrong, times)], say.Number(times))
	}
	if len(weak) > 0 {
		p.print(t)
	}
	p.say(indent, p.style.Dim, "Of %s with rows here, %d had mistakes and %d had none.", say.Count(len(weak)+perfect, kind), len(weak), perfect)
}

func (p *Printer) fields(fields *report.FieldTable) {
	p.heading("Answers by %s", fields.Kind)
	t := p.newTable("sr"+strings.Repeat("r", len(fields.Kinds)), append([]string{fields.Kind, "accuracy"}, fields.Kinds...)...)
	for _, field := range fields.Rows {
		cells := []string{field.Name, say.Score(field.Accuracy)}
		for _, rows := range field.Mistakes {
			cells = append(cells, say.Number(len(rows)))
		}
		t.Add(plain, cells...)
	}
	p.print(t)
}

func sum(counts []int) int {
	total := 0
	for _, n := range counts {
		total += n
	}
	return total
}

func share(part, whole int) string {
	if whole == 0 {
		return ""
	}
	return report.Percent(float64(part) / float64(whole))
}
