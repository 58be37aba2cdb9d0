package move

import (
	"context"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/text/replytext"
	"github.com/prompttune/prompttune/internal/text/template"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/tuner/climb"
	"github.com/prompttune/prompttune/tuner/measure"
)

// Rewrite returns the plain move that has the mutator write the whole text again in one request, from
// wrong rows grouped by mistake, a person's feedback, and what was already tried.
// Where there are several instructions, they take turns.
func Rewrite() climb.Move {
	return climb.Move{Name: "rewrite", Turns: 2, CapReplies: true, Edit: func(ctx context.Context, s *climb.State) (climb.Texts, error) {
		instructions := s.Texts.OfKind(climb.Instruction)
		if len(instructions) == 0 {
			return nil, climb.NoCandidate("there is no instruction to rewrite")
		}
		old := instructions[s.Tries("rewrite")%len(instructions)]
		wrong, err := s.Wrong(ctx)
		if err == nil {
			err = s.Explain(ctx, wrong)
		}
		if err != nil {
			return nil, err
		}
		text, err := rewritten(ctx, s, old, rewriteBrief(s, old, wrong), "rewrite", wrong)
		if err != nil {
			return nil, err
		}
		e := newText(s, old, text, "a new text", old.Name)
		if !ownRewrites(s) {
			e, err = keptShort(ctx, s, old, e)
		}
		s.Change = e.What
		return e.Apply(s.Texts), err
	}}
}

// ownRewrites reports whether the caller asks for rewrites, or reads them, in a way of its own.
func ownRewrites(s *climb.State) bool {
	return s.Settings.RewriteRequest != nil || s.Settings.ReadRewrite != nil
}

// rewriteMove has the mutator say why rows went wrong, and then write a text again as it sees fit. Where that
// drops sentences of the user's, the old text with only the new sentences added is tried too, and wins a tie.
func rewriteMove(s *climb.State, old climb.Text) []climb.Move {
	if old.Name == "" {
		return nil
	}
	if ownRewrites(s) {
		return []climb.Move{Rewrite()}
	}
	return []climb.Move{editMove("rewrite", old.Name, persistence(s), func(ctx context.Context, s *climb.State) ([]climb.Edit, error) {
		wrong, right, err := mistakes(ctx, s)
		if err != nil {
			return nil, err
		}
		b := rewriteBrief(s, old, wrong)
		if b.Right = groupRows(right, old.Name); len(b.Groups) == 0 {
			return nil, climb.NoCandidate("%s had no part in the wrong rows", old.Name)
		}
		diagnosis, err := ask(ctx, s, b, "diagnose", 100+80*len(wrong), nil)
		if err != nil {
			return nil, err
		}
		b.Diagnosis = replytext.Answer(diagnosis.Text)
		text, err := rewritten(ctx, s, old, b, "rewrite", wrong)
		if err != nil {
			return nil, err
		}
		edits := []climb.Edit{newText(s, old, text, "a new text", old.Name)}
		if dropped := lacking(s.StartTexts.Get(old.Name), text); s.OwnText && !isVague(s, old) && len(dropped) > 0 {
			added := slices.DeleteFunc(lacking(text, old.Body), func(sentence string) bool { return len(template.Used(sentence, old.Placeholders)) > 0 })
			if len(added) > 0 {
				edits = slices.Insert(edits, 0, newText(s, old, withTemplateLine(s.Texts, old.Name, strings.Join(added, "\n")).Get(old.Name), "new rules", old.Name))
			}
		}
		return edits, nil
	})}
}

// newText returns the edit that gives a text another body.
func newText(s *climb.State, old climb.Text, body, what, target string) climb.Edit {
	return climb.Edit{What: what + naming(s.Texts, old.Name), Targets: []string{target}, Apply: func(texts climb.Texts) climb.Texts {
		return restored(s, texts.With(old.Name, body), old)
	}}
}

func rewriteBrief(s *climb.State, text climb.Text, wrong []measure.Outcome) brief {
	b := briefOn(s, text, wrong)
	if used := template.Used(text.Body, text.Placeholders); len(used) > 0 {
		b.Placeholders = "{" + strings.Join(used, "}, {") + "}"
	}
	return b
}

// rewritten asks for a whole text, and mends what can be mended. One that is cut off, unchanged or bloated is refused.
func rewritten(ctx context.Context, s *climb.State, old climb.Text, b brief, request string, wrong []measure.Outcome) (_ string, err error) {
	const growth = 4000 // characters
	var reply llm.Reply
	if room := 3*words.Tokens(old.Body)/2 + growth/4; s.Settings.RewriteRequest != nil && request == "rewrite" {
		reply, err = s.Generate(ctx, s.Settings.RewriteRequest(old.Body, wrong, s.Feedback), room, nil)
	} else {
		reply, err = ask(ctx, s, b, request, room, nil)
	}
	if err != nil {
		return "", err
	}
	text, ok := replytext.Tagged(reply.Text, "prompt")
	if text = withoutPreamble(text, old.Body); s.Settings.ReadRewrite != nil {
		text, ok = s.Settings.ReadRewrite(reply.Text)
	}
	if !s.Settings.Classic && s.Settings.RewriteRequest == nil {
		if text = withoutQuotes(text, old.Body, wrong); ok && text == "" {
			return "", climb.NoCandidate("the rewrite only quotes rows")
		}
	}
	switch {
	case reply.Finish == llm.Cut && (!ok || s.Settings.ReadRewrite != nil):
		return "", climb.NoCandidate("the rewrite was cut off before its end")
	case !ok || strings.TrimSpace(text) == "":
		return "", climb.NoCandidate("the reply that should be a rewrite holds no prompt")
	case len(text) > max(2*len(old.Body), len(old.Body)+growth):
		return "", climb.NoCandidate("the rewrite is too long: %d characters, where the text has %d", len(text), len(old.Body))
	}
	if text, ok = repair(text, old); !ok {
		return "", climb.NoCandidate("the rewrite invents a placeholder that no input would fill")
	}
	if slices.Equal(strings.Fields(text), strings.Fields(old.Body)) {
		return "", climb.NoCandidate("the rewrite changes nothing")
	}
	return text, nil
}
