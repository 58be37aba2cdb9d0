package web

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app/versions/diff"
	"github.com/prompttune/prompttune/internal/naming/modelname"
	"github.com/prompttune/prompttune/internal/server/service"
	"github.com/prompttune/prompttune/internal/text/value"
)

// A pair is two versions that a reader has picked, to set side by side.
type pair struct {
	Sides [2]side
	// Refs are what the reader may pick instead.
	Refs []refChoice
}

// A refChoice is a ref and, if it is a bare name, the name's models in JSON.
type refChoice struct{ Ref, Models string }

type side struct {
	// Key names the side in a form, and Ref and Model are what was asked for.
	Key, Ref, Model string
	// Models are those of the name.
	Models []string
	catalog.Version
	// Err says why there is no such version, or no answer.
	Err error

	// The rest is set once the version was tried.
	Answer   *service.Answer
	Seconds  float64
	Requests sentRequests
}

// readPair finds the versions that a form names. With none named, they are the
// newest of whatever was last added to, and its run's start or else the first. It is nil for an empty catalog.
func (s *server) readPair(r *http.Request) (*pair, error) {
	if err := r.ParseForm(); err != nil {
		return nil, badBody(err, "a form")
	}
	entries, err := s.List(r.Context(), "")
	if err != nil || len(entries) == 0 {
		return nil, err
	}
	p := &pair{}
	for i, key := range []string{"a", "b"} {
		p.Sides[i] = side{Key: key, Ref: strings.TrimSpace(r.Form.Get(key)), Model: r.Form.Get(key + "_model")}
	}
	if p.Sides[0].Ref == "" && p.Sides[1].Ref == "" {
		latest := slices.MaxFunc(entries, func(a, b catalog.Entry) int { return a.Newest.CreatedAt.Compare(b.Newest.CreatedAt) })
		history, err := s.History(r.Context(), latest.Name, latest.Model)
		if err != nil {
			return nil, err
		}
		start := history[len(history)-1].ID
		if latest.Newest.Run != "" {
			start = startOf(latest.Newest, history)
		}
		p.Sides[0].Ref, p.Sides[0].Model = start.Ref(), latest.Model
		p.Sides[1].Ref, p.Sides[1].Model = latest.Newest.Ref(), latest.Model
	}
	models := map[string][]string{}
	for _, e := range entries {
		models[e.Name] = append(models[e.Name], e.Model)
	}
	for i := range p.Sides {
		side := &p.Sides[i]
		name, _, _ := strings.Cut(side.Ref, "@")
		side.Models = models[name]
		if slices.ContainsFunc(side.Models, func(model string) bool { return modelname.Key(model) == modelname.Key(side.Model) }) {
			side.Version, side.Err = s.Get(r.Context(), side.Ref, side.Model)
		} else { // the model, if any, was that of another name
			side.Version, side.Err = s.onAnyModel(r.Context(), side.Ref)
		}
		side.Model = cmp.Or(side.Version.Model, side.Model)
	}
	p.Refs = choices(entries, models)
	return p, nil
}

func choices(entries []catalog.Entry, models map[string][]string) (refs []refChoice) {
	for _, e := range entries {
		refs = append(refs, refChoice{e.Name, value.JSON(models[e.Name])}, refChoice{Ref: e.Newest.Ref()})
		for tag := range e.Tags {
			refs = append(refs, refChoice{Ref: e.Name + "@" + tag})
		}
	}
	slices.SortFunc(refs, func(a, b refChoice) int { return strings.Compare(a.Ref, b.Ref) })
	return first(slices.Compact(refs), 500)
}

// query names the pair as it was asked for.
func (p *pair) query() string {
	query := url.Values{}
	for _, side := range p.Sides {
		query.Set(side.Key, side.Ref)
		query.Set(side.Key+"_model", side.Model)
	}
	return query.Encode()
}

// status is that of the first side that failed.
func (p *pair) status() int {
	if err := cmp.Or(p.Sides[0].Err, p.Sides[1].Err); err != nil {
		return statusOf(err)
	}
	return http.StatusOK
}

func (s *server) diffPage(w http.ResponseWriter, r *http.Request) error {
	p, err := s.readPair(r)
	if err != nil {
		return err
	} else if p == nil {
		return s.catalogPage(w, r)
	}
	view := struct {
		*pair
		Diff *diff.Diff
	}{pair: p}
	if p.status() == http.StatusOK {
		view.Diff = new(diff.Versions(p.Sides[0].Version, p.Sides[1].Version))
	}
	return show(w, r, p.status(), page{Title: "Compare", Section: "catalog", Template: "diff.html", Data: view})
}
