package program

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner"
)

// CheckWritten runs the program on a scored row once some texts are in its files, where the search only swapped them into
// its requests. It fails if the program now breaks, or no longer sends all of a text.
func (p *Program) CheckWritten(ctx context.Context, texts prompt.Prompt, scored tuner.Outcome) error {
	t, err := p.prepare(texts, texts)
	defer os.RemoveAll(t.folder)
	if err != nil {
		return err
	}
	got, err := p.newAttempt(ctx, tuner.NewRunner(nil, 1), t, texts, scored.Row).run(p.stdinOf(texts.InputNames(), scored.Row.Input))
	if err != nil {
		return err
	} else if got.Problem != "" {
		return fmt.Errorf("with the new text in its files, %s%s", got.Problem, got.Stderr)
	}
	for _, step := range scored.Trace {
		if step.Text != "" && !slices.Contains(p.Hidden, step.Text) && !slices.ContainsFunc(got.Calls, func(c call) bool { return slices.Contains(c.Texts, step.Text) }) {
			return fmt.Errorf("with the new text in %s, the program does not send all of it", step.Text)
		}
	}
	return nil
}
