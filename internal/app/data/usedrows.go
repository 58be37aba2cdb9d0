package data

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/text/neardup"
)

// UsedRows are the rows that some prompts and their ancestors have learned or validated on.
type UsedRows struct {
	// Rows are those whose texts are at hand, and record is the catalog's.
	Rows   []dataset.Row
	record []byte
}

// FindUsedRows reads the catalog and the run log, either of which may be missing.
// Versions from a catalog of format 1 have no record, so only the log knows their rows.
func FindUsedRows(ctx context.Context, a app.App, names ...string) (used UsedRows, err error) {
	err = a.WithCatalog(ctx, app.ReadCatalog, func(cat *catalog.Catalog) (err error) {
		if used.record, err = cat.UsedRows(ctx, names...); err == nil {
			names, err = withAncestors(ctx, cat, names)
		}
		return err
	})
	if errors.Is(err, catalog.ErrNoCatalog) {
		err = nil
	}
	return used, errors.Join(err, a.ReadRunLog(ctx, func(log *runlog.Log) (err error) {
		used.Rows, err = log.Seen(ctx, names...)
		return err
	}))
}

// withAncestors adds the names that any version of the names was made from.
func withAncestors(ctx context.Context, cat *catalog.Catalog, names []string) ([]string, error) {
	names = slices.Clone(names)
	for i := 0; i < len(names); i++ {
		history, err := cat.History(ctx, names[i], "")
		if err != nil && !errors.Is(err, catalog.ErrNotFound) {
			return names, err
		}
		for _, v := range history {
			if v.Parent.Name != "" && !slices.Contains(names, v.Parent.Name) {
				names = append(names, v.Parent.Name)
			}
		}
	}
	return names, nil
}

// SplitOptions keep the used rows out of the test.
func (u UsedRows) SplitOptions(seed uint64) dataset.SplitOptions {
	return dataset.SplitOptions{Seed: seed, Seen: u.Rows, UsedRows: u.record}
}

// Among returns those of rows that were used, or are near-duplicates of one that was.
func (u UsedRows) Among(rows []dataset.Row) ([]dataset.Row, error) {
	record, err := neardup.ParseRecord(u.record)
	all, known := slices.Concat(rows, u.Rows), slices.Clone(u.Rows)
	for _, i := range record.Find(len(all), rowTexts(all)) {
		if i < len(rows) {
			known = append(known, rows[i])
		}
	}
	return dataset.Overlap(rows, known), err
}

// Joined returns one record of the used rows and some more.
func (u UsedRows) Joined(more ...[]dataset.Row) ([]byte, error) {
	record, err := neardup.ParseRecord(u.record)
	rows := slices.Concat(append(more, u.Rows)...)
	return append(record, neardup.NewRecord(len(rows), rowTexts(rows))...).Bytes(), err
}

// rowTexts gives each row's text as a split compares it.
func rowTexts(rows []dataset.Row) func(i int) string {
	return func(i int) string {
		var parts []string
		for _, name := range slices.Sorted(maps.Keys(rows[i].Input)) {
			parts = append(parts, rows[i].Input[name])
		}
		return strings.Join(parts, neardup.PartSeparator)
	}
}
