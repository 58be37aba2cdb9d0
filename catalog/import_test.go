package catalog_test

import (
	"testing"

	"github.com/prompttune/prompttune/catalog"
)

func merge(t *testing.T, into, from *catalog.Catalog) catalog.ImportReport {
	t.Helper()
	return must(into.Import(t.Context(), must(from.Export(t.Context())), catalog.ImportOptions{}))
}

func id(number int) catalog.ID { return catalog.ID{Name: "n", Model: model, Number: number} }

// twoCopies returns catalogs that share three versions, the first of them tagged live.
func twoCopies(t *testing.T) (ours, theirs *catalog.Catalog) {
	ours, _ = newCatalog(t)
	theirs, _ = newCatalog(t)
	addTexts(t, ours, "n", "a", "b", "c")
	must(ours.Tag(t.Context(), "n@1", "", "live"))
	merge(t, theirs, ours)
	return ours, theirs
}

func TestBothCopiesOfANumberSurvive(t *testing.T) {
	ctx := t.Context()
	ours, theirs := twoCopies(t)
	addTexts(t, ours, "n", "our fourth")
	addTexts(t, theirs, "n", "their fourth")
	for _, name := range []string{"n", "a child that sorts first"} {
		child := version(name, "their fifth")
		child.Parent = id(4)
		add(t, theirs, child)
	}
	must(theirs.Tag(ctx, "n@4", "", "live"))
	equal(t, theirs.AddScore(ctx, id(2), score(catalog.OnTest, 0.5)), nil)

	report := merge(t, ours, theirs)
	equal(t, report.Renumbered, []catalog.Renumbering{{ID: id(5), Was: 4}, {ID: id(6), Was: 5}})
	equal(t, []int{len(report.Added), report.Present, report.Scores, report.TagsMoved[0].From, report.TagsMoved[0].To}, []int{3, 3, 1, 1, 5})
	equal(t, must(ours.Get(ctx, "n@4", "")).Prompt.Text, "our fourth")
	equal(t, must(ours.Get(ctx, "n@live", "")).Prompt.Text, "their fourth")
	equal(t, must(ours.Get(ctx, "n@6", "")).Parent, id(5))
	equal(t, must(ours.Get(ctx, "a child that sorts first", "")).Parent, id(5))

	// The copies now number these versions differently, and still settle.
	equal(t, merge(t, theirs, ours).Added, []catalog.ID{id(6)})
	before := must(ours.Export(ctx))
	equal(t, merge(t, ours, theirs).Present, 7)
	equal(t, must(ours.Export(ctx)), before)
	equal(t, must(ours.Rollback(ctx, "n", "", "live")).To, 1)
}

func TestATagEndsWhereItsLatestMoveTookIt(t *testing.T) {
	ctx := t.Context()
	ours, theirs := twoCopies(t)
	must(theirs.Tag(ctx, "n@2", "", "live"))
	must(ours.Tag(ctx, "n@3", "", "live"))
	equal(t, merge(t, ours, theirs).TagsKept[0].To, 2)
	equal(t, must(ours.Get(ctx, "n@live", "")).Number, 3)

	must(theirs.Untag(ctx, "n", "", "live"))
	equal(t, merge(t, ours, theirs).TagsMoved[0].To, 0)
	_, err := ours.Get(ctx, "n@live", "")
	wantError(t, err, catalog.ErrNotFound, "no tag")

	edited := must(theirs.Export(ctx))
	edited.Versions[1].Tags = []string{"live"} // as in a pull request, with no move in the log
	for _, moved := range []int{1, 0} {
		equal(t, len(must(ours.Import(ctx, edited, catalog.ImportOptions{})).TagsMoved), moved)
		equal(t, must(ours.Get(ctx, "n@live", "")).Number, 2)
	}
}

func TestARollbackNeverLandsOnAnotherCopysNumber(t *testing.T) {
	ctx := t.Context()
	ours, theirs := twoCopies(t)
	addTexts(t, ours, "n", "our fourth, never live")
	addTexts(t, theirs, "n", "their fourth", "their fifth")
	must(theirs.Tag(ctx, "n@4", "", "live"))
	must(theirs.Tag(ctx, "n@5", "", "live"))
	equal(t, theirs.Delete(ctx, id(4), false), nil)
	merge(t, ours, theirs)
	equal(t, must(ours.Rollback(ctx, "n", "", "live")).To, 1)
}

func TestDeletedNumbersAcrossImports(t *testing.T) {
	ctx := t.Context()
	ours, backup := twoCopies(t)
	equal(t, ours.Delete(ctx, id(3), false), nil)
	fresh, _ := newCatalog(t)
	merge(t, fresh, ours)
	equal(t, add(t, fresh, version("n", "d")).Number, 4)

	addTexts(t, ours, "n", "d")
	equal(t, merge(t, ours, backup).Added, []catalog.ID{id(3)})
	equal(t, must(ours.Get(ctx, "n", "")).Prompt.Text, "d")
}

func TestAnImportIsAllOrNothing(t *testing.T) {
	ctx := t.Context()
	source, _ := twoCopies(t)
	cat, path := newCatalog(t)
	before := readFile(t, path)
	for words, spoil := range map[string]func(*catalog.Version){
		"has an @":       func(v *catalog.Version) { v.Name = "z@z" },
		"from 1 to":      func(v *catalog.Version) { v.Number = 0 },
		"must be scored": func(v *catalog.Version) { v.Scores = []catalog.Score{score("", 1)} },
		"version's num":  func(v *catalog.Version) { v.Tags = []string{"7"} },
	} {
		s := must(source.Export(ctx))
		spoil(&s.Versions[2])
		_, err := cat.Import(ctx, s, catalog.ImportOptions{})
		wantError(t, err, catalog.ErrInvalid, words)
	}
	equal(t, len(must(cat.Import(ctx, must(source.Export(ctx)), catalog.ImportOptions{DryRun: true})).Added), 3)
	equal(t, readFile(t, path) == before, true)
}

func TestAModelCanBeMappedOntoAnother(t *testing.T) {
	ctx := t.Context()
	source, _ := twoCopies(t)
	add(t, source, catalog.Version{Name: "n", Model: "l"})
	cat, _ := newCatalog(t)
	for _, added := range []int{4, 0} {
		report := must(cat.Import(ctx, must(source.Export(ctx)), catalog.ImportOptions{Models: map[string]string{"L": "Llama3.2"}}))
		equal(t, len(report.Added), added)
	}
	equal(t, must(cat.Models(ctx, "")), []string{model})
	equal(t, must(cat.Get(ctx, "n@live", "")).Prompt.Text, "a")
}
