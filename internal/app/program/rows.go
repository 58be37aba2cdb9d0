package program

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner"
)

// errUnrecorded keeps a row on which the program failed out of the journal, until another row shows that the program works.
var errUnrecorded = errors.New("not recorded")

// runRows runs the program with some texts on rows. A row that this run has seen with these texts is not run again, but its requests are still counted.
func (p *Program) runRows(ctx context.Context, r *tuner.Runner, texts prompt.Prompt, rows []dataset.Row) ([]result, error) {
	t, err := p.prepare(texts, texts)
	defer os.RemoveAll(t.folder)
	if err != nil {
		return nil, err
	}
	results, version := make([]result, len(rows)), p.Model+value.JSON(texts.Texts)
	keyOf := func(i int) [2]string { return [2]string{version, p.stdinOf(texts.InputNames(), rows[i].Input)} }
	recorded := func(i int, get func() (result, error)) (result, error) {
		if p.session.Log == nil {
			return get()
		}
		return runlog.Recorded(ctx, p.session.Log, "program", keyOf(i), get)
	}
	err = r.Each(ctx, len(rows), func(ctx context.Context, i int) (err error) {
		ran, recalled := false, true
		results[i], err = recorded(i, func() (got result, err error) {
			recalled = false
			if held, ok := p.results.Load(keyOf(i)); ok {
				got = held.(result)
			} else if got, err = p.newAttempt(ctx, r, t, texts, rows[i]).run(keyOf(i)[1]); err != nil {
				return got, err
			} else if ran = true; p.session.Log == nil {
				p.results.Store(keyOf(i), got)
			}
			if got.Problem != "" {
				return got, errUnrecorded
			}
			return got, nil
		})
		if errors.Is(err, errUnrecorded) {
			err = nil
		}
		if err == nil && results[i].Problem == "" {
			p.witness.CompareAndSwap(nil, &witness{texts, rows[i], results[i]})
		}
		for _, c := range results[i].Calls {
			if c.Used.Cached = c.Used.Cached || recalled; err == nil && !ran {
				_, err = charge(ctx, r, c.Request, func() (llm.Reply, error) { return c.Used, nil })
			}
		}
		return err
	})
	for i := 0; i < len(rows) && !allFailed(results); i++ {
		if results[i].Problem != "" && err == nil {
			p.warning.Do(func() {
				p.session.Warnf("a row on which the program fails counts as wrong. The first is on line %d: %s%s", rows[i].Line, results[i].Problem, results[i].Stderr)
			})
			_, err = recorded(i, func() (result, error) { return results[i], nil })
		}
	}
	return results, err
}

func (p *Program) newAttempt(ctx context.Context, r *tuner.Runner, t trial, texts prompt.Prompt, row dataset.Row) *attempt {
	a := &attempt{Program: p, trial: t, runner: r, ctx: ctx}
	for _, name := range texts.InputNames() {
		a.inputs = append(a.inputs, row.Input[name])
	}
	return a
}

func allFailed(results []result) bool {
	return !slices.ContainsFunc(results, func(r result) bool { return r.Problem == "" })
}

// failsEverywhere returns the error for a program that gave these results.
func (p *Program) failsEverywhere(results []result, rows []dataset.Row) error {
	return app.Invalidf("%q failed on every row that it was given (%d). It gets a row on standard input, and must print its answer. On line %d, %s%s",
		p.Command, len(results), rows[0].Line, results[0].Problem, results[0].Stderr)
}

// A witness is a row that the program has answered.
type witness struct {
	texts  prompt.Prompt
	row    dataset.Row
	result result
}

// stillWorks is for rows that have all failed. It tells a candidate that breaks the program, which is only a
// bad one, from a program that has broken since the run began: that also fails on a row that it once answered.
func (p *Program) stillWorks(ctx context.Context, r *tuner.Runner, results []result, rows []dataset.Row) error {
	w := p.witness.Load()
	if w == nil {
		return p.failsEverywhere(results, rows)
	}
	again, err := p.repeat(ctx, r, *w, w.texts, "")
	if err == nil && again.Problem != "" {
		return p.failsEverywhere(results, rows)
	} else if errors.Is(err, errUnexpected) {
		return nil
	}
	return err
}

// repeat runs a row again, with the files of stored in the folder, but for any that is missing. It sends no new request: one of those is an errUnexpected.
func (p *Program) repeat(ctx context.Context, r *tuner.Runner, w witness, stored prompt.Prompt, missing string) (result, error) {
	t, err := p.prepare(w.texts, stored)
	defer os.RemoveAll(t.folder)
	if err != nil {
		return result{}, err
	}
	if missing != "" {
		_, _ = os.Remove(filepath.Join(t.folder, missing)), os.Remove(filepath.Join(t.folder, path.Base(missing))) // they may be one
	}
	a := p.newAttempt(ctx, r, t, w.texts, w.row)
	a.expected = &w.result
	return a.run(p.stdinOf(w.texts.InputNames(), w.row.Input))
}
