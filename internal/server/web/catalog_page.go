package web

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/catalog"
)

// catalogView is a grid with a row for each name and a column for each model.
type catalogView struct {
	Path, Search string
	ReadOnly     bool
	Models       []string
	Names        []nameRow
	Pager        pager
}

type nameRow struct {
	// Newest is the latest of those that the name alone means on each model, or the latest that a search found.
	Newest  catalog.Summary
	Entries map[string]*catalog.Entry // by model
}

func (s *server) catalogPage(w http.ResponseWriter, r *http.Request) error {
	view := catalogView{Path: s.App.Catalog, Search: strings.TrimSpace(r.URL.Query().Get("search")), ReadOnly: s.ReadOnly}
	entries, err := s.searchNames(r.Context(), view.Search)
	if err != nil {
		return err
	}
	view.Names, view.Pager = paginate(r, groupByName(entries, view.Search != ""), 0)
	for _, row := range view.Names {
		for model := range row.Entries {
			view.Models = append(view.Models, model)
		}
	}
	slices.Sort(view.Models)
	view.Models = slices.Compact(view.Models)
	return show(w, r, http.StatusOK, page{Title: "Catalog", Section: "catalog", Template: "catalog.html", Data: view})
}

// searchNames returns the entries of each name that a search finds, those of its other models too.
func (s *server) searchNames(ctx context.Context, search string) ([]catalog.Entry, error) {
	all, err := s.List(ctx, "")
	if err != nil || search == "" {
		return all, err
	}
	found, err := s.List(ctx, search)
	names, matches := map[string]bool{}, map[catalog.ID]*catalog.Summary{}
	for _, e := range found {
		names[e.Name], matches[catalog.ID{Name: e.Name, Model: e.Model}] = true, e.Match
	}
	for i, e := range all {
		all[i].Match = matches[catalog.ID{Name: e.Name, Model: e.Model}]
	}
	return slices.DeleteFunc(all, func(e catalog.Entry) bool { return !names[e.Name] }), err
}

// groupByName takes entries in order of name.
func groupByName(entries []catalog.Entry, searched bool) []nameRow {
	var rows []nameRow
	for i, e := range entries {
		if i == 0 || e.Name != entries[i-1].Name {
			rows = append(rows, nameRow{Entries: map[string]*catalog.Entry{}})
		}
		row, newest := &rows[len(rows)-1], &e.Newest
		if row.Entries[e.Model] = &entries[i]; searched {
			newest = e.Match
		}
		if newest != nil && (row.Newest.Number == 0 || row.Newest.Interim && !newest.Interim ||
			newest.Interim == row.Newest.Interim && newest.CreatedAt.After(row.Newest.CreatedAt)) {
			row.Newest = *newest
		}
	}
	return rows
}
