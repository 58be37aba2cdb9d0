package screen

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/prompttune/prompttune/internal/app/report"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/cli/term"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner"
)

// breakdown shows where a measure's score comes from: by label, or by field.
func (p *Printer) breakdown(shape runlog.Shape, m tuner.Measure) {
	switch shape.AnswerShape() {
	case prompt.OneLabel:
		labels := shape.LabelsOf(m.Outcomes)
		p.labels(labels, tuner.Confusion(labels, m.Outcomes))
	case prompt.SeveralLabels:
		p.tallies("label", m)
	case prompt.FieldValues:
		if report.HasLists(m) {
			p.tallies("field", m)
		} else {
			p.fields(shape.Fields, m)
		}
	default:
		p.blank()
		p.say(indent, plain, "%s of the rows pass the threshold.", percent(m.Metrics["pass_rate"]))
	}
}

// labels shows the confusion matrix with its columns named, or else numbered, or
// where neither can be read, the labels with the most mistakes.
func (p *Printer) labels(labels []string, confusion [][]int) {
	const mostInMatrix = 12
	if len(labels) > mostInMatrix {
		p.weakestLabels(labels, confusion)
		return
	}
	matrix := p.matrix(labels, confusion, false)
	if !matrix.Fits(p.width - len(indent)) {
		matrix = p.matrix(labels, confusion, true)
	}
	p.heading("Answers by label")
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

func (p *Printer) weakestLabels(labels []string, confusion [][]int) {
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

	p.heading("Labels with the most mistakes")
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
	p.say(indent, p.style.Dim, "Of %s with rows here, %d had mistakes and %d had none.", say.Count(len(weak)+perfect, "label"), len(weak), perfect)
}

func (p *Printer) fields(fields []string, m tuner.Measure) {
	p.heading("Answers by field")
	kinds := report.FieldMistakes(m.Unusable > 0)
	t := p.newTable("sr"+strings.Repeat("r", len(kinds)), append([]string{"field", "accuracy"}, kinds...)...)
	for _, field := range fields {
		counts := map[string]int{}
		for _, o := range m.Outcomes {
			counts[report.FieldMistake(o, field)]++
		}
		cells := []string{field, say.Score(m.Metrics["field_"+field+"_accuracy"])}
		for _, kind := range kinds {
			cells = append(cells, say.Number(counts[kind]))
		}
		t.Add(plain, cells...)
	}
	p.print(t)
	p.say(indent, p.style.Dim, "%s of the rows have every field right.", percent(m.Metrics["accuracy"]))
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
	return percent(float64(part) / float64(whole))
}

func percent(v float64) string { return strconv.FormatFloat(100*v, 'f', 0, 64) + "%" }
