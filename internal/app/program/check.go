package program

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/models"
	"github.com/prompttune/prompttune/internal/gateway/known"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner"
	"github.com/prompttune/prompttune/tuner/runner"
)

// After so many rows, a program that has failed on all, or has used none of its texts, is given up on.
const (
	failingRows = 8
	unusedRows  = 16
)

// NoModel stands for the model of a program that asks none through the gateway.
const NoModel = "program"

// EnoughRows is as many rows as [Program.Check] needs to give up on a program.
const EnoughRows = unusedRows

// Check runs the program on rows, a few at a time, until each of its texts has been found in a request or has had some other effect.
// It returns the first model that the program asked, if any. The rows are those that are about to be scored, and are not run again for that.
func (p *Program) Check(ctx context.Context, texts prompt.Prompt, rows []dataset.Row, limit runner.Price) (model string, err error) {
	r := tuner.NewRunner(nil, cap(p.slots))
	r.Budget.Limit = limit
	unused := slices.Clone(texts.Texts)
	var results []result
	for some := range slices.Chunk(rows, cap(p.slots)) {
		p.session.Send(tuner.Progress{Stage: "trying the program", Usage: r.Budget.Usage()})
		got, err := p.runRows(ctx, r, texts, some)
		if errors.As(err, new(runner.LimitError)) {
			return "", app.Invalidf("--max-calls or --max-tokens does not cover running the program on %s: raise the limit", say.Count(len(results)+len(some), "row"))
		} else if err != nil {
			return "", err
		}
		results = append(results, got...)
		for _, result := range got {
			for _, c := range result.Calls {
				model = cmp.Or(model, c.Model)
				unused = slices.DeleteFunc(unused, func(text prompt.NamedText) bool { return slices.Contains(c.Texts, text.Name) })
			}
		}
		for i := 0; i < len(some) && err == nil; i++ {
			unused = slices.DeleteFunc(unused, func(text prompt.NamedText) (matters bool) {
				if got[i].Problem == "" && err == nil {
					matters, err = p.matters(ctx, r, texts, text.Name, some[i], got[i])
				}
				if matters {
					p.Hidden = append(p.Hidden, text.Name)
				}
				return matters
			})
		}
		if failed := allFailed(results); err != nil || len(unused) == 0 && !failed {
			return model, err
		} else if failed && len(results) >= failingRows || len(unused) == len(texts.Texts) && len(results) >= unusedRows {
			break
		}
	}
	if allFailed(results) {
		return "", p.failsEverywhere(results, rows)
	}
	return "", notUsed(unused, results)
}

// matters reports whether a row goes otherwise when a text's file in the folder holds other words, or is missing. No new request is sent for that.
func (p *Program) matters(ctx context.Context, r *tuner.Runner, texts prompt.Prompt, name string, row dataset.Row, before result) (bool, error) {
	other := texts
	other.Texts = slices.Clone(texts.Texts)
	for i, text := range other.Texts {
		if text.Name == name {
			other.Texts[i].Text = strings.Join(append(known.Placeholders(text.Text), "Other words."), " ")
		}
	}
	for _, missing := range []string{"", name} {
		after, err := p.repeat(ctx, r, witness{texts, row, before}, other, missing)
		if errors.Is(err, errUnexpected) {
			return true, nil
		} else if err != nil || after.Output != before.Output || after.Problem != "" || len(after.Calls) != len(before.Calls) {
			return err == nil, err
		}
	}
	return false, nil
}

// notUsed returns the error for texts that the program does not seem to use.
func notUsed(texts []prompt.NamedText, results []result) error {
	const most = 5
	var names []string
	for _, text := range texts {
		names = append(names, text.Name)
	}
	seen := map[string][]string{}
	for _, result := range results {
		for _, c := range result.Calls {
			for _, m := range c.Request.Messages {
				if line := fmt.Sprintf("\n  %q", models.Excerpt(m.Content, 200)); len(seen[m.Role]) < most && !slices.Contains(seen[m.Role], line) {
					seen[m.Role] = append(seen[m.Role], line)
				}
			}
		}
	}
	found := "The program sent no request to the address in OPENAI_BASE_URL or OLLAMA_HOST: if it has an address of its own, have it use that variable."
	if system := seen[llm.RoleSystem]; system != nil {
		found = "The system messages that it sent:" + strings.Join(system, "")
	} else if user := seen[llm.RoleUser]; user != nil {
		found = "It sent no system message. The first of its other messages:" + strings.Join(user, "")
	}
	return app.Invalidf("the program does not seem to use %s: on %s, that text was in none of its requests, and changing it had no effect. "+
		"Name the file that it does use, or have it read the file from the folder in PROMPTTUNE_TEXTS.\n%s", strings.Join(names, " or "), say.Count(len(results), "row"), found)
}
