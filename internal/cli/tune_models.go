package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/prompttune/prompttune/internal/cli/report"
)

// tuneEach tunes for several models, and reports the choice among them.
func tuneEach(ctx context.Context, c *console, o tuneOptions) error {
	choice, err := c.app().TuneEach(ctx, o.TuneRequest, o.models)
	switch {
	case choice == nil || len(choice.Runs) == 0:
		return err
	case err != nil:
		err = fmt.Errorf("%w\nThe versions so far are stored; list their runs with: %s", err, c.commandLine("runs"))
		return errors.Join(err, c.present(choice, ""))
	case choice.TagStays != "":
		defer c.remarkf("The tag %s was not moved to %s for %s: %s.", o.Plan.Tag, choice.Chosen.Ref(), choice.Chosen.Model, choice.TagStays)
	}
	return c.report(choice, func(p *report.Printer) {
		p.ModelChoice(choice)
		hints := []report.Hint{{Purpose: "see a run", Command: c.commandLine("runs", "RUN")}}
		if o.Plan.Tag == "" {
			hints = append(hints, report.Hint{Purpose: "release it", Command: c.commandLine("tag", choice.Chosen.Ref(), "production", "--model", choice.Chosen.Model)})
		}
		p.Hints(hints)
	})
}
