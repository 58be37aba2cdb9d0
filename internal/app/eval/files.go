package eval

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/program"
	"github.com/prompttune/prompttune/internal/app/spec/ownprompt"
	"github.com/prompttune/prompttune/internal/app/versions/source"
	"github.com/prompttune/prompttune/prompt"
)

// An OwnPrompt is a prompt in the user's files, which is scored exactly as they have it.
type OwnPrompt struct {
	// Name is what the report calls it, such as the path that the user gave.
	Name    string
	Files   source.Files
	Answers ownprompt.Format
}

// version returns the prompt as a version with no number, which no catalog has.
func (own OwnPrompt) version(a app.App, model string) (v catalog.Version, err error) {
	var p prompt.Prompt
	for _, f := range own.Files.OfKind(source.KindPrompt) {
		var warning string
		if p, warning, err = ownprompt.WithFile(p, f.Name, f.Data); warning != "" {
			a.Warnf("%s: %s", own.Name, warning)
		}
	}
	if err == nil {
		p.Texts, err = program.TextsOf(own.Files)
	}
	if err == nil {
		p, err = own.Answers.Apply(p)
	}
	if err != nil {
		return v, app.Invalidf("%s: %w", own.Name, err)
	}
	return catalog.Version{Name: own.Name, Model: model, Prompt: p, Files: own.Files.Stored()}, nil
}

// evalVersions returns the version to score, and after it the one that it is held against, if any.
func evalVersions(ctx context.Context, a app.App, req Request) (versions []catalog.Version, err error) {
	var v, rival catalog.Version
	if req.Own != nil {
		v, err = req.Own.version(a, cmp.Or(append([]string{req.Model}, req.On...)...))
	} else if v, err = a.Version(ctx, req.Ref, req.Model); req.Model != "" && errors.Is(err, catalog.ErrNotFound) {
		if _, elsewhere := a.Version(ctx, req.Ref, ""); elsewhere == nil {
			err = app.Invalidf("%w; to score it on %s, give --on %[2]s in place of --model", err, req.Model)
		}
	}
	switch {
	case err != nil || !req.hasRival():
		return []catalog.Version{v}, err
	case req.AgainstOwn != nil:
		rival, err = req.AgainstOwn.version(a, cmp.Or(req.AgainstModel, v.Model))
		for i := 0; len(rival.Prompt.Texts) == len(v.Prompt.Texts) && i < len(v.Prompt.Texts); i++ { // a program's files pair off in order
			rival.Prompt.Texts[i].Name = v.Prompt.Texts[i].Name
		}
	case req.AgainstModel != "":
		rival, err = a.Version(ctx, req.Against, req.AgainstModel)
	default:
		if rival, err = a.VersionPreferring(ctx, req.Against, v.Model); errors.Is(err, catalog.ErrAmbiguous) {
			err = app.Invalidf("there is no %s for %s, and its name has several models: choose one with --against-model", req.Against, v.Model)
		}
	}
	v.Model = cmp.Or(v.Model, rival.Model)
	return []catalog.Version{v, rival}, err
}

func (req Request) hasRival() bool { return req.Against != "" || req.AgainstOwn != nil }

// namesOf returns the names whose tuning bears on the versions. For a user's file, those are the names that have had that file, or one of its name.
func namesOf(ctx context.Context, a app.App, versions []catalog.Version) (names []string, err error) {
	for _, v := range versions {
		if v.Number > 0 {
			names = append(names, v.Name)
			continue
		}
		err = a.WithCatalog(ctx, app.ReadCatalog, func(cat *catalog.Catalog) error {
			found, err := cat.NamesWith(ctx, v.Files)
			names = append(names, found...)
			return err
		})
		if err != nil && !errors.Is(err, catalog.ErrNoCatalog) {
			return names, err
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}
