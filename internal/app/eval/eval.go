// Package eval scores stored versions and users' prompt files on labelled rows, and holds them to gates.
package eval

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/answer/bulk"
	"github.com/prompttune/prompttune/internal/app/data"
	"github.com/prompttune/prompttune/internal/app/report"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/internal/app/versions/source"
	"github.com/prompttune/prompttune/internal/table/sheet"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/prompt"
)

// A Request asks for a version's score on every labelled row of a file.
type Request struct {
	Ref, Model string
	// Own, if set, is scored in place of Ref, and AgainstOwn is in place of Against.
	Own, AgainstOwn *OwnPrompt
	Data            data.Source
	Options         dataset.Options
	// On names the models to run it on. The default is its own.
	On []string
	// Metric is by default the one that it was tuned for.
	Metric string
	Gates  Gates
	// Against is a version that it must not be worse than. AgainstModel picks one of that name's models.
	Against, AgainstModel string
	// JUnit names a file for the gates' results.
	JUnit string
	// Out names a file for each row with its answer.
	Out string
	// Force is as in [app.OutFile], for Out and JUnit.
	Force   bool
	NoCache bool
	// Unseen scores only the rows that no tuning of either version has learned or validated on.
	Unseen bool
	// AsIs scores a bare text as it runs, with no labels, fields or schema added.
	AsIs    bool
	Scoring spec.Scoring
	// Program is needed for versions that hold its texts.
	Program spec.Program
	Models  spec.Models
}

// A Result holds an evaluation for each model.
type Result struct {
	Name    string `json:"name"`
	Version int    `json:"version"`
	Task    string `json:"task"`
	Metric  string `json:"metric"`
	Scorer  string `json:"scorer,omitempty"`
	// Judge is set if a stored version rated the answers.
	Judge   *runlog.Judge `json:"judge,omitempty"`
	Results []Evaluation  `json:"results"`
	// SeenRows counts the rows that the name has learned or validated on. With [Request.Unseen] they are not scored.
	SeenRows    int          `json:"seen_rows"`
	Gates       []GateResult `json:"gates"`
	FailedGates []string     `json:"failed_gates"`
	Set         *dataset.Set `json:"-"`
}

// Run scores a version, and changes nothing in the catalog. If only Out or JUnit cannot
// be written, there is a result beside the error.
func Run(ctx context.Context, a app.App, req Request) (*Result, error) {
	if err := req.check(); err != nil {
		return nil, err
	}
	keep := []string{req.Data.Path(), a.Catalog, a.RunLogPath()}
	if req.Out != "" {
		if err := sheet.CheckOutput(req.Out, keep...); err != nil {
			return nil, err
		}
	}
	out, junit := app.OutFile{Path: req.Out, Command: "eval --out", Force: req.Force}, app.OutFile{Path: req.JUnit, Command: "eval --junit", Force: req.Force}
	if err := errors.Join(a.CheckOut(ctx, out), a.CheckOut(ctx, junit)); err != nil {
		return nil, err
	}
	versions, err := evalVersions(ctx, a, req)
	if err != nil {
		return nil, err
	}
	src, err := req.Data.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer src.Close()
	v := versions[0]
	req.Options.UsualColumns, req.Options.KeepOthers = v.Columns(), req.Program.Given() && req.Scoring.Given(req.Models)
	req.Options.KeepOthers = req.Options.KeepOthers || req.Scoring.Judge != ""
	v.Prompt.Options = req.Models.Options(v.Prompt.Options)
	like := data.ShapeOf(v)
	if v.Number == 0 { // a file's placeholders choose its inputs
		like.Inputs = nil
	}
	set, err := dataset.Read(src.SectionReader, req.Data.Name, data.ReadFor(req.Options, v.Prompt, like, req.Scoring.Given(req.Models)))
	if err != nil {
		return nil, err
	} else if len(set.Labels) == 1 { // a bare text has no labels of its own to make up the rest
		return nil, data.NeedClasses(set)
	}
	for _, v := range versions {
		if v.Number == 0 && otherInputName(v.Prompt, set.Inputs, set.InputColumns) == "" {
			if err := data.CheckFilled(v.Prompt, source.FromStored(v.Files), set); err != nil {
				return nil, fmt.Errorf("%s: %w", v.Name, err)
			}
		}
	}
	a.Send(data.Data{Set: set, Warnings: set.Warnings})
	var file *bulk.File
	if err = req.Scoring.CheckTask(req.Models, set.Task); err == nil && req.Out != "" {
		file, err = reopen(src, set, req.Options, v.Prompt)
	}
	if err != nil {
		return nil, err
	}
	result, err := score(ctx, a, versions, set, req)
	if err == nil && req.JUnit != "" {
		err = a.WriteOut(ctx, junit, func() error { return writeJUnit(req.JUnit, result) })
	}
	if err != nil || file == nil {
		return result, err
	}
	var scored []bulk.Scored
	for _, e := range result.Results {
		scored = append(scored, bulk.Scored{Model: e.Model, Outcomes: e.Outcomes})
	}
	return result, a.WriteOut(ctx, out, func() error { return file.WriteScored(req.Out, keep, scored) })
}

func (req Request) check() error {
	switch {
	case !req.hasRival() && (req.Gates.MaxDrop != nil || req.AgainstModel != ""):
		return app.Invalidf("--max-drop and --against-model need --against, the version to compare with, or --against-file")
	case req.JUnit != "" && !strings.EqualFold(filepath.Ext(req.JUnit), ".xml"):
		return app.Invalidf("--junit %s: name a file that ends in .xml", req.JUnit)
	}
	return errors.Join(req.Gates.check(), req.Program.Check())
}

// reopen returns the file that a set was read from, with all its columns, to copy with answers in the set's shape, as a prompt gives them.
func reopen(src *sheet.Source, set *dataset.Set, opts dataset.Options, p prompt.Prompt) (*bulk.File, error) {
	shape := prompt.Prompt{Inputs: set.Inputs, Multilabel: set.Task == dataset.Multilabel, Stages: p.Stages, ReasonTokens: p.ReasonTokens, Tools: set.Tools, Traffic: set.Traffic}
	for _, label := range set.Labels {
		shape.Labels = append(shape.Labels, prompt.Label{Name: label})
	}
	for _, field := range set.Fields {
		shape.Fields = append(shape.Fields, prompt.Field{Name: field, Type: set.Types[field]})
	}
	if p.Shape() == prompt.FieldValues {
		shape.Fields = p.Fields
	}
	if len(opts.ContentColumns) == 0 && set.Traffic == nil {
		opts.ContentColumns = set.InputColumns
	}
	return bulk.Open(src.SectionReader, set.Name, opts, shape)
}

// findSeen returns those of the rows that the versions were tuned on, and the names that they were tuned under.
func findSeen(ctx context.Context, a app.App, versions []catalog.Version, rows []dataset.Row) (seen []dataset.Row, names []string, err error) {
	names, namesErr := namesOf(ctx, a, versions)
	used, readErr := data.FindUsedRows(ctx, a, names...)
	for _, v := range versions {
		used.Rows = append(used.Rows, data.ExampleRows(v.Prompt)...)
	}
	seen, err = used.Among(rows)
	return seen, names, errors.Join(namesErr, readErr, err)
}

// chooseRows returns the rows to score, and those of the set that the versions were tuned on.
func chooseRows(ctx context.Context, a app.App, versions []catalog.Version, set *dataset.Set, unseen bool) (rows, seen []dataset.Row, err error) {
	if rows, err = FairRows(a, set); err != nil {
		return nil, nil, err
	}
	seen, names, err := findSeen(ctx, a, versions, rows)
	tuning := "tuning " + strings.Join(names, " or ")
	switch {
	case err != nil && unseen:
		return nil, nil, fmt.Errorf("--unseen cannot tell which rows were used in tuning: %w", err)
	case err != nil:
		a.Warnf("cannot tell whether these rows were used in tuning: %v", err)
	case unseen && len(seen) == len(rows):
		return nil, nil, app.Invalidf("--unseen leaves no row to score, since all %d of %s were learned or validated on in %s: give a file with new rows", len(rows), set.Name, tuning)
	case unseen && len(names) == 0:
		a.Warnf("--unseen leaves no row out, since %s has no record of tuning %s; if it was tuned, name that catalog with --catalog", a.Catalog, versions[0].Name)
	case unseen && len(seen) > 0:
		a.Notef("note: %d of these %d rows were learned or validated on in %s, and are left out", len(seen), len(rows), tuning)
		rows = Without(rows, seen)
	case len(seen) > 0:
		a.Warnf("%d of these %d rows were learned or validated on in %s, so the score is likely higher than on new rows; --unseen leaves them out", len(seen), len(rows), tuning)
	}
	if looks, _ := data.CountLooks(ctx, a, Without(rows, seen), names...); report.ManyLooks(looks) != "" { // a log that cannot be read was warned of
		a.Warnf("%s", report.ManyLooks(looks))
	}
	return rows, seen, nil
}

// Without returns all but some rows of the same file.
func Without(rows, some []dataset.Row) []dataset.Row {
	lines := linesOf(some)
	return slices.DeleteFunc(slices.Clone(rows), func(row dataset.Row) bool { return lines[row.Line] })
}

func linesOf(rows []dataset.Row) map[int]bool {
	lines := map[int]bool{}
	for _, row := range rows {
		lines[row.Line] = true
	}
	return lines
}

// FairRows returns the rows of a set that a score can rest on.
func FairRows(a app.App, set *dataset.Set) ([]dataset.Row, error) {
	rows := slices.DeleteFunc(set.Rows(), func(row dataset.Row) bool { return row.Chosen })
	if len(rows) == 0 {
		return nil, app.Invalidf("no labelled row of %s was picked at random, so none can give a fair score: label some with label --next N --random 1", set.Name)
	} else if len(rows) < set.Len() {
		a.Warnf("only the %s picked at random are scored, since the other %d are no fair sample", say.Count(len(rows), "row"), set.Len()-len(rows))
	}
	return rows, nil
}
