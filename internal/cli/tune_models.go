package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/prompttune/prompttune/internal/app/tune"
	"github.com/prompttune/prompttune/internal/cli/screen"
)

// tuneEach tunes for several models, and reports the choice among them.
func tuneEach(ctx context.Context, c *console, o tuneOptions) error {
	choice, err := tune.RunEach(ctx, c.app(), o.Spec, o.models)
	switch {
	case choice == nil || len(choice.Runs) == 0:
		return err
	case err != nil:
		err = fmt.Errorf("%w\nThe versions so far are stored; list their runs with: %s", err, c.commandLine("runs"))
		return errors.Join(err, c.present(choice, ""))
	case choice.TagStays != "":
		defer c.remarkf("The tag %s was not moved to %s for %s: %s.", o.Tag, choice.Chosen.Ref(), choice.Chosen.Model, choice.TagStays)
	}
	return c.report(choice, func(p *screen.Printer) {
		p.ModelChoice(choice)
		hints := []screen.Hint{{Purpose: "see a run", Command: c.commandLine("runs", "RUN")}}
		if o.Tag == "" {
			hints = append(hints, screen.Hint{Purpose: "release it", Command: c.commandLine("tag", choice.Chosen.Ref(), "production", "--model", choice.Chosen.Model)})
		}
		p.Hints(hints)
	})
}
