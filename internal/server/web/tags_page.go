package web

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app/versions"
)

// tagsView is the part of a version's page that shows and changes tags.
type tagsView struct {
	// Places holds each tag that the name has, or had, on the version's model.
	Places []tagPlace
	// Known holds the name's tags on any model, and Moves the latest on this one.
	Known []string
	Moves []catalog.TagMove
	// Callers is set where the name has several models.
	Callers []versions.TagTargets
	// Seen counts the moves of the name's tags. A change from a page that shows an earlier state is refused.
	Seen string
	// Typed and Refusal are those of a change that was refused.
	Typed, Refusal string
}

type tagPlace struct {
	Tag string
	// At has the Number 0 for a tag that was removed.
	At catalog.ID
	// Back is the version that a rollback would give to callers that name no model. Its Number is 0 if there is none.
	Back catalog.ID
}

func (s *server) newTagsView(ctx context.Context, id catalog.ID, severalModels bool) (view tagsView, err error) {
	all, err := s.TagLog(ctx, id.Name, "")
	if err != nil {
		return view, err
	}
	view.Seen = strconv.Itoa(len(all))
	for _, move := range all {
		if !slices.Contains(view.Known, move.Tag) {
			view.Known = append(view.Known, move.Tag)
		}
	}
	moves := slices.DeleteFunc(all, func(move catalog.TagMove) bool { return move.Model != id.Model })
	for _, tag := range slices.Sorted(slices.Values(view.Known)) {
		if i := slices.IndexFunc(moves, func(move catalog.TagMove) bool { return move.Tag == tag }); i >= 0 && (moves[i].To > 0 || !moves[i].Rollback) {
			back, err := s.RollbackTarget(ctx, id.Name, tag)
			if err != nil && !errors.Is(err, catalog.ErrNotFound) {
				return view, err
			}
			view.Places = append(view.Places, tagPlace{tag, catalog.ID{Name: id.Name, Model: id.Model, Number: moves[i].To}, back})
		}
	}
	view.Moves = first(moves, 10)
	for i := 0; severalModels && i < len(view.Known); i++ {
		targets, err := s.TagTargets(ctx, id.Name, view.Known[i])
		if err != nil {
			return view, err
		} else if targets.Default.Number > 0 {
			view.Callers = append(view.Callers, targets)
		}
	}
	return view, nil
}

// Superseded reports a tag of this model that callers get only if they name the model, since it has moved on to another.
func (v promptView) Superseded(tag string) bool {
	return slices.ContainsFunc(v.TagsView.Callers, func(t versions.TagTargets) bool { return t.Tag == tag && t.Default.Model != v.Model })
}

// changeTag moves a tag to a version, removes it on that version's model, or undoes its last move on any model.
func (s *server) changeTag(w http.ResponseWriter, r *http.Request) error {
	if err := r.ParseForm(); err != nil {
		return badBody(err, "a form")
	}
	v, err := s.Get(r.Context(), r.Form.Get("ref"), r.Form.Get("model"))
	if err != nil {
		return err
	}
	tag, change := strings.TrimSpace(r.Form.Get("tag")), r.Form.Get("change")
	s.tagging.Lock()
	defer s.tagging.Unlock()
	log, err := s.TagLog(r.Context(), v.Name, "")
	switch {
	case err != nil:
	case r.Form.Has("seen") && r.Form.Get("seen") != strconv.Itoa(len(log)):
		err = statusf(http.StatusConflict, "Nothing was changed, because a tag has moved since that page was shown. This is how the tags stand now.")
	case change == "":
		_, err = s.Tag(r.Context(), v.ID().Ref(), v.Model, tag)
	case change == "remove":
		err = s.Untag(r.Context(), v.Name, v.Model, tag)
	case change == "rollback":
		err = s.Rollback(r.Context(), v.Name, tag)
	default:
		return statusf(http.StatusBadRequest, "a change is remove or rollback, not %q", change)
	}
	if err == nil {
		return seeOther(w, r, versionURL(v.ID())+"#tags")
	} else if !slices.Contains([]int{http.StatusBadRequest, http.StatusNotFound, http.StatusConflict}, statusOf(err)) {
		return err
	}
	view, viewErr := s.newPromptView(withAddress(r, versionURL(v.ID())), v)
	if viewErr != nil {
		return viewErr
	}
	view.TagsView.Typed, view.TagsView.Refusal = tag, err.Error()
	return show(w, r, statusOf(err), view.page())
}

// withAddress returns a request as if it had come to another of the server's addresses.
func withAddress(r *http.Request, address string) *http.Request {
	r = r.Clone(r.Context())
	r.URL, _ = url.Parse(address) // ours are well formed
	return r
}
