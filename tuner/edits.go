package tuner

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/text/replytext"
	"github.com/prompttune/prompttune/internal/text/template"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
)

// An edit is one small change to a prompt's words. The mutator writes a sentence
// or two of it, and code puts them in their place.
type edit struct {
	what string
	// targets names what it changes. Edits that share a target are not merged.
	targets []string
	apply   func(prompt.Prompt) prompt.Prompt
}

// editMove returns a move that screens the edits that propose makes, and races the best of them.
func editMove(name string, turns int, propose func(context.Context, *State) ([]edit, error)) Move {
	return Move{Name: name, Turns: turns, edits: true, screens: true, Propose: func(ctx context.Context, s *State) (prompt.Prompt, error) {
		edits, err := propose(ctx, s)
		if err != nil {
			return s.Best, err
		}
		return s.screen(ctx, edits)
	}}
}

// textFirst puts the edits before a task's other moves in a plain search, and where
// the starting text is the user's: a fitted prompt shows less of what words can gain.
func textFirst(s *State, others []Move) (moves []Move) {
	if !s.Settings.Plain && (!s.search.ownText || calibrated(s.Best) || len(s.Best.Stages) > 0) {
		return others
	}
	for _, move := range slices.Concat(describeMove(s), induceMove(s), ruleMove(s)) {
		if s.Settings.Plain || s.tries(move.Name) == 0 {
			moves = append(moves, move)
		}
	}
	return slices.Concat(enforceMove(s), moves, others)
}

// textMoves returns the moves on a prompt's words. A calibration already
// corrects most of what a rule would, so a calibrated prompt gets fewer.
func textMoves(s *State) []Move {
	if calibrated(s.Best) && len(s.Feedback) == 0 {
		return slices.Concat(describeMove(s), rewriteMove(s))
	}
	return slices.Concat(describeMove(s), induceMove(s), ruleMove(s), rewriteMove(s))
}

// enforceMove holds the replies of a prompt that was taken as it is to the task's labels or fields.
func enforceMove(s *State) []Move {
	if s.Best.Enforce || s.Best.HasOwnFormat() || s.Best.Shape() == prompt.FreeText {
		return nil
	}
	return []Move{{Name: "enforce", Turns: 1, Propose: func(_ context.Context, s *State) (prompt.Prompt, error) {
		p := s.Best
		p.Enforce, s.change = true, "a schema for the answer"
		return p, nil
	}}}
}

// proposals returns how many edits a move should propose. A label takes a token or two, so more can be screened.
func (s *State) proposals() int {
	if s.Best.Shape() == prompt.OneLabel {
		return 4
	}
	return 2
}

// preamble matches a sentence in which a mutator speaks of its task, and not to the model.
var preamble = regexp.MustCompile(`(?i)^(sure|certainly|of course|okay|here('s| is| are))\b|\b((new|improved|revised|updated|better|missing) (prompt|instruction|version|rule)|(enhance|improve|refine) (the|this)\b.*\b(prompt|task|model)|language model)\b`)

// sentenceTokens has room for a sentence.
const sentenceTokens = 40

// memberText matches the text of an object's first member, even where the reply was cut off in it.
var memberText = regexp.MustCompile(`^\s*\{\s*"(?:[^"\\]|\\.)*"\s*:\s*("(?:[^"\\]|\\.)*)`)

// sentences returns the first few whole sentences that the mutator writes, or "". They are asked for as
// the value of a name in an object: asked in words alone, a small model introduces, lists and comments.
func (s *State) sentences(ctx context.Context, request, name string, most int) (string, error) {
	schema := fmt.Appendf(nil, `{"type":"object","properties":{%s:{"type":"string"}},"required":[%[1]s],"additionalProperties":false}`, value.JSON(name))
	reply, err := s.ask(ctx, request, 8+sentenceTokens*most+words.Tokens(name), schema)
	if match := memberText.FindStringSubmatch(replytext.Answer(reply.Text)); match != nil {
		reply.Text = value.FromJSON([]byte(match[1] + `"`))
	}
	if strings.Contains(reply.Text, "JSON") && strings.Count(request, "JSON") == 1 { // it repeats what was asked of its own reply
		return "", err
	}
	return firstSentences(reply, most), err
}

// firstSentences returns up to most whole sentences of a reply, without any preamble.
func firstSentences(reply llm.Reply, most int) string {
	all, whole := words.Sentences(replytext.Answer(reply.Text)), []string(nil)
	for i, sentence := range all {
		sentence = strings.TrimLeft(strings.ReplaceAll(sentence, "**", ""), "-*# ")
		if reply.Finish != llm.Complete && i == len(all)-1 && !words.EndsSentence(sentence) {
			end := strings.LastIndexAny(sentence, ",;")
			if end < 0 || len(whole) > 0 {
				break
			}
			sentence = sentence[:end] + "."
		}
		if len(words.Find(sentence)) >= 2 && !strings.HasSuffix(sentence, ":") && !preamble.MatchString(sentence) && len(whole) < most {
			whole = append(whole, sentence)
		}
	}
	return unquoted(strings.Join(whole, " "))
}

// unquoted returns a text without the quotes that stand around all of it, or open it and never close.
func unquoted(text string) string {
	if quotes := strings.Count(text, `"`); strings.HasPrefix(text, `"`) && (quotes == 1 || quotes == 2 && strings.HasSuffix(text, `"`)) {
		return strings.Trim(text, `"`)
	}
	return text
}

// withRule adds a line to a prompt's text: at the end, or in a template at the
// start, so that the input stays last.
func withRule(p prompt.Prompt, rule string) prompt.Prompt {
	return withTemplateLine(p, template.Escape(rule, p.InputNames()))
}

// withTemplateLine is withRule for a line whose placeholders count.
func withTemplateLine(p prompt.Prompt, rule string) prompt.Prompt {
	switch {
	case p.Text == "":
		p.Text = rule
	case len(template.Used(p.Text, p.InputNames())) > 0:
		p.Text = rule + "\n" + p.Text
	default:
		p.Text += "\n" + rule
	}
	return p
}

// feedbackMove adds a person's latest words to the text as they are. A small
// mutator often cannot work them into a rewrite.
func feedbackMove(s *State) []Move {
	if s.Settings.Classic || s.tries("feedback") >= len(s.Feedback) {
		return nil
	}
	return []Move{{Name: "feedback", Propose: func(_ context.Context, s *State) (prompt.Prompt, error) {
		s.change = "the feedback added to the text"
		return withRule(askingModel(s.Best), s.Feedback[len(s.Feedback)-1]), nil
	}}}
}
