package move

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"text/template"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/tuner/climb"
	"github.com/prompttune/prompttune/tuner/measure"
)

//go:embed prompts/mutator.tmpl
var mutatorTemplates string

var mutatorRequests = template.Must(template.New("").Parse(mutatorTemplates))

// A brief is what the templates of requests to the mutator draw on.
type brief struct {
	Text, Shape, Placeholders, Labels string
	// Others are the other texts that the model is given, and Early says that the text is a program's and does not give its result.
	Others climb.Texts
	Early  bool
	// Groups holds the rows to learn from, and Right some that are answered well.
	Groups, Right   []rowGroup
	Feedback, Tried []string
	// Name is the label, field, tool or rule to write about, and Other one to tell it from, or another version of the text.
	Name, Other string
	Diagnosis   string
	// ByMeaning asks for guesses that rest on what the inputs mean.
	ByMeaning bool
}

// A rowGroup holds rows with one kind of mistake, or with one label.
type rowGroup struct {
	Name string
	Rows []shownRow
}

type shownRow struct {
	Input, Want, Got, Feedback string
	// Steps are a program's calls. Only those of the text in hand have what was asked.
	Steps []measure.Exchange
}

// briefOn starts a brief on one of the texts. Of the others, it holds those that had a part in some wrong rows.
func briefOn(s *climb.State, text climb.Text, wrong []measure.Outcome) brief {
	b := brief{Text: text.Body, Shape: text.Format, Early: !s.GivesResult(text), Groups: groupRows(wrong, text.Name), Feedback: s.Feedback, Tried: lastOf(s.FailedEdits, shownFailures)}
	b.Others = slices.DeleteFunc(slices.Clone(s.Texts), func(t climb.Text) bool {
		return t.Name == text.Name || t.Body == "" || len(groupRows(wrong, t.Name)) == 0
	})
	return b
}

// ask sends a request with the whole of its texts, and with as many whole rows as the mutator has room for.
// That room is learnt from the server, which refuses a request that is too long.
func ask(ctx context.Context, s *climb.State, b brief, request string, replyTokens int, schema json.RawMessage) (llm.Reply, error) {
	const most, least = 16000, 250 // tokens of rows
	for room := most; ; room /= 2 {
		reply, err := s.Generate(ctx, b.within(room).render(request), replyTokens, schema)
		if !errors.Is(err, climb.ErrTooLong) || room <= least {
			return reply, err
		}
	}
}

func (b brief) render(name string) string {
	var text strings.Builder
	if err := mutatorRequests.ExecuteTemplate(&text, name, b); err != nil {
		panic(err) // the templates are ours, and tests render each
	}
	return text.String()
}

// within returns b with rows of at most so many tokens. Right rows go first, then rows of the
// largest group. Only the last two rows are shortened.
func (b brief) within(room int) brief {
	size := func() int { return words.Tokens(value.JSON([]any{b.Groups, b.Right})) }
	if size() > room {
		b.Right = nil
	}
	b.Groups = slices.Clone(b.Groups)
	for size() > room && len(b.Groups) > 0 {
		largest, rows := 0, 0
		for i, group := range b.Groups {
			if rows += len(group.Rows); len(group.Rows) >= len(b.Groups[largest].Rows) {
				largest = i
			}
		}
		if rows <= 2 {
			b.Groups = mapValues(b.Groups, func(text string) string { return clip(text, room) })
			break
		}
		if group := &b.Groups[largest]; len(group.Rows) > 1 {
			group.Rows = group.Rows[:len(group.Rows)-1]
		} else {
			b.Groups = slices.Delete(b.Groups, largest, largest+1)
		}
	}
	indented := func(text string) string { return strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n    ") }
	b.Groups, b.Right = mapValues(b.Groups, indented), mapValues(b.Right, indented)
	return b
}

// mapValues returns a copy of groups with f applied to every text of every row.
func mapValues(groups []rowGroup, f func(string) string) []rowGroup {
	groups = slices.Clone(groups)
	for i := range groups {
		groups[i].Rows = slices.Clone(groups[i].Rows)
		for j, row := range groups[i].Rows {
			steps := slices.Clone(row.Steps)
			for k, e := range steps {
				steps[k].Asked, steps[k].Answered = f(e.Asked), f(e.Answered)
			}
			groups[i].Rows[j] = shownRow{f(row.Input), f(row.Want), f(row.Got), f(row.Feedback), steps}
		}
	}
	return groups
}

// clip returns a text of at most so many characters, without its middle if need be.
func clip(text string, most int) string {
	runes := []rune(text)
	if len(runes) <= most {
		return text
	}
	return string(runes[:most/2]) + " […] " + string(runes[len(runes)-most/2:])
}

// groupRows lays out outcomes that are already in the order of their kinds of mistake. If a text is
// named, a row whose trace shows that the text had no part in it is left out.
func groupRows(outcomes []measure.Outcome, text string) (groups []rowGroup) {
	for _, o := range outcomes {
		if text != "" && len(o.Trace) > 0 && !slices.ContainsFunc(o.Trace, func(e measure.Exchange) bool { return e.Text == text }) {
			continue
		}
		row := shownRow{Input: words.Labelled(o.Row.Input), Want: wanted(o.Row), Got: o.Answer.Text, Feedback: o.Feedback}
		for _, e := range o.Trace {
			switch {
			case e.Asked == row.Input && (e.Answered == row.Got || row.Got == ""): // it would only repeat the row
			case e.Text == text:
				row.Steps = append(row.Steps, measure.Exchange{Asked: e.Asked, Answered: e.Answered})
			case e.Answered != "":
				row.Steps = append(row.Steps, measure.Exchange{Text: e.Text, Answered: e.Answered})
			}
		}
		if len(groups) == 0 || groups[len(groups)-1].Name != o.Mistake {
			groups = append(groups, rowGroup{Name: o.Mistake})
		}
		group := &groups[len(groups)-1]
		group.Rows = append(group.Rows, row)
	}
	return groups
}

// wanted returns a row's right answer as one text.
func wanted(row dataset.Row) string {
	want, ok := row.Want[dataset.Answer]
	if len(row.Want) > 1 || !ok && row.Want != nil {
		return value.JSON(row.Want)
	}
	return want
}

// lastOf returns up to n of the last items of a list.
func lastOf(list []string, n int) []string { return list[max(0, len(list)-n):] }
