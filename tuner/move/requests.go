package move

import (
	_ "embed"
	"strings"
	"text/template"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/tuner/measure"
)

//go:embed prompts/mutator.tmpl
var mutatorTemplates string

var mutatorRequests = template.Must(template.New("").Parse(mutatorTemplates))

// A brief is what the templates of requests to the mutator draw on.
type brief struct {
	Text, Shape, Placeholders, Labels string
	Groups                            []mistakeGroup
	Feedback, Tried                   []string
	// Name is the label, field or rule to write about, and Other a label to tell it from.
	Name, Other string
	Samples     []sampled
}

// sampled holds some texts of a label, or values of a field.
type sampled struct {
	Name  string
	Texts []string
}

type mistakeGroup struct {
	Mistake string
	Rows    []wrongRow
}

type wrongRow struct {
	Input, Want, Got, Feedback string
	Trace                      []measure.Exchange
}

func (b brief) render(name string) string {
	var text strings.Builder
	if err := mutatorRequests.ExecuteTemplate(&text, name, b); err != nil {
		panic(err) // the templates are ours, and tests render each
	}
	return text.String()
}

// groupMistakes lays out wrong rows that are already in the order of their kinds, with what a text was asked
// and answered for each. A row whose trace shows that the text had no part in it is left out.
func groupMistakes(wrong []measure.Outcome, text string) []mistakeGroup {
	var groups []mistakeGroup
	for _, o := range wrong {
		var trace []measure.Exchange
		for _, e := range o.Trace {
			if e.Text == text {
				trace = append(trace, measure.Exchange{Asked: excerpt(e.Asked), Answered: excerpt(e.Answered)})
			}
		}
		if len(o.Trace) > 0 && trace == nil {
			continue
		}
		if len(groups) == 0 || groups[len(groups)-1].Mistake != o.Mistake {
			groups = append(groups, mistakeGroup{Mistake: o.Mistake})
		}
		want, ok := o.Row.Want[dataset.Answer]
		if len(o.Row.Want) > 1 || !ok && o.Row.Want != nil {
			want = value.JSON(o.Row.Want)
		}
		group := &groups[len(groups)-1]
		group.Rows = append(group.Rows, wrongRow{excerpt(words.Labelled(o.Row.Input)), excerpt(want), excerpt(o.Answer.Text), excerpt(o.Feedback), trace})
	}
	return groups
}

// excerpt returns the start of a text, on one line.
func excerpt(text string) string {
	const most = 400
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return string(runes)
}
