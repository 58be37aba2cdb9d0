package move

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/tuner/climb"
	"github.com/prompttune/prompttune/tuner/internal/lists"
	"github.com/prompttune/prompttune/tuner/measure"
)

// guesses names the instructions that one request asks for. Asked for one at a time, a model repeats
// its first idea, and asked for a list, it writes the steps of one.
var guesses = []string{"guess_1", "guess_2", "guess_3"}

// isVague reports whether a starting text is too short to say much of its task.
func isVague(s *climb.State, text climb.Text) bool {
	const few = 12 // words
	return len(words.Find(s.StartTexts.Get(text.Name))) <= few
}

// induceMove has the mutator work out a text's instruction from labelled rows. It is only for a text that gives
// the result, since the rows do not say what an earlier step of a program should answer.
func induceMove(s *climb.State, text climb.Text) []climb.Move {
	labels, hasFields := s.Texts.OfKind(climb.LabelDefinition, climb.TagDefinition).Defined(), len(s.Texts.OfKind(climb.FieldDefinition)) > 0
	rows := slices.DeleteFunc(slices.Clone(s.Learn), func(row dataset.Row) bool {
		return row.Want == nil || !hasFields && words.Join(row.Want) == ""
	})
	if len(rows) == 0 || len(labels) > manyLabels || !s.GivesResult(text) {
		return nil
	}
	turns := 1
	if isVague(s, text) && s.MeanScore() < goodEnough {
		turns = persistence(s)
	}
	move := editMove("induce", text.Name, turns, func(ctx context.Context, s *climb.State) (edits []climb.Edit, err error) {
		b := brief{Text: s.StartTexts.Get(text.Name), Labels: strings.Join(labels, ", "), Feedback: s.Feedback}
		var wrong []measure.Outcome
		if s.Tries("induce") > 0 { // rows that the present guess gets wrong rule it out
			b.Tried = lastOf(s.FailedEdits, 2*len(guesses))
			if wrong, _, err = s.Mistakes(ctx); err != nil {
				return nil, err
			}
		}
		for _, b.ByMeaning = range []bool{true, false} { // left to itself, a small model looks only at the form of the words
			names := guesses
			if !b.ByMeaning {
				names = slices.Concat([]string{"notice"}, guesses)
			}
			shown := rowsToInduceFrom(s, rows, wrong, max(2*s.Settings.MaxExamples, len(labels)))
			b.Groups = groupRows(shown, "")
			reply, err := ask(ctx, s, b, "induce", 800, objectOfTexts(names...))
			if err != nil {
				return nil, err
			}
			for _, guess := range valuesOf(reply, guesses...) {
				if guess = withoutQuotes(withoutPreamble(guess, ""), text.Body, shown); guess != "" && len(lacking(guess, text.Body+"\n"+b.Text)) > 0 && !speaksOfItsReply(guess, b) {
					edits = append(edits, guessed(s, text, guess))
				}
			}
		}
		return edits, nil
	})
	move.Last = s.Tries("induce") > 0 && s.MeanScore() >= goodEnough // a good guess is better refined than replaced
	return []climb.Move{move}
}

// rowsToInduceFrom returns n rows in a random order: up to half of them wrong ones, and others that cover the answers.
func rowsToInduceFrom(s *climb.State, rows []dataset.Row, wrong []measure.Outcome, n int) []measure.Outcome {
	s.Rand.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	shown := lists.Map(wrong[:min(len(wrong), n/2)], func(o measure.Outcome) measure.Outcome { return measure.Outcome{Row: o.Row} })
	for _, row := range s.Texts.Cover(rows, n) {
		if len(shown) < n && !slices.ContainsFunc(shown, func(o measure.Outcome) bool { return words.Join(o.Row.Input) == words.Join(row.Input) }) {
			shown = append(shown, measure.Outcome{Row: row})
		}
	}
	s.Rand.Shuffle(len(shown), func(i, j int) { shown[i], shown[j] = shown[j], shown[i] })
	return shown
}

// guessed returns the edit that adds an instruction. To a vague start it is added in place of all
// that the search has written so far, which may rest on a wrong guess.
func guessed(s *climb.State, text climb.Text, guess string) climb.Edit {
	if !isVague(s, text) {
		return addition(s.Texts, text.Name, guess, "instruction")
	}
	return climb.Edit{What: "added " + strconv.Quote(guess) + naming(s.Texts, text.Name), Targets: []string{text.Name}, Apply: func(texts climb.Texts) climb.Texts {
		return withRule(texts.With(text.Name, s.StartTexts.Get(text.Name)), text.Name, guess)
	}}
}
