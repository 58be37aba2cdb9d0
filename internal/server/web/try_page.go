package web

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prompttune/prompttune/prompt"
)

type tryView struct {
	*pair
	// Names are the inputs of the two versions. Input also holds what was typed for other versions' inputs.
	Names []string
	Input prompt.Values
	// OtherInputs reports that the form which was sent lacked some of the names.
	OtherInputs bool
}

// tryPage shows a form for the inputs of two versions and, for a post, their answers.
func (s *server) tryPage(w http.ResponseWriter, r *http.Request) error {
	p, err := s.readPair(r)
	if err != nil {
		return err
	} else if p == nil {
		return s.catalogPage(w, r)
	}
	view := tryView{pair: p, Input: prompt.Values{}}
	for key := range r.PostForm {
		if name, ok := strings.CutPrefix(key, "input."); ok {
			// A browser sends each line break of a text area as CR LF.
			view.Input[name] = strings.ReplaceAll(r.PostForm.Get(key), "\r\n", "\n")
		}
	}
	for _, side := range p.Sides {
		for _, name := range side.Prompt.InputNames() {
			if !slices.Contains(view.Names, name) && (side.Err == nil || len(view.Input) == 0) {
				view.Names = append(view.Names, name)
			}
		}
	}
	switch added := slices.IndexFunc(view.Names, func(name string) bool { _, sent := view.Input[name]; return !sent }); {
	case p.status() != http.StatusOK && len(view.Input) > 0:
		view.Names = slices.Concat(view.Names, view.Unused())
	case added >= 0:
		view.OtherInputs = r.Method == http.MethodPost
		if unused := view.Unused(); len(unused) > 0 {
			view.Input[view.Names[added]] = view.Input[unused[0]]
		}
	default:
		var wg sync.WaitGroup
		for i := range p.Sides {
			wg.Go(func() { s.try(r.Context(), &p.Sides[i], view.Input) })
		}
		wg.Wait()
	}
	return show(w, r, p.status(), page{Title: "Try it", Section: "try", Template: "try.html", Data: view})
}

// Unused names the inputs that have a text, and that neither version has.
func (v tryView) Unused() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(v.Input)), func(name string) bool { return v.Input[name] == "" || slices.Contains(v.Names, name) })
}

// Address is that of the page before anything is typed.
func (v tryView) Address() string { return "/try?" + v.query() }

func (s *server) try(ctx context.Context, side *side, input prompt.Values) {
	v, err := s.Load(ctx, side.ID().Ref(), side.Model)
	if side.Err = err; err != nil {
		return
	}
	start := time.Now()
	answer, err := s.Run(ctx, v, input)
	if err != nil && !errors.Is(err, prompt.ErrUnusable) {
		side.Err = err
		return
	}
	side.Answer, side.Seconds = &answer, time.Since(start).Seconds()
	side.Requests, side.Err = renderRequests(v.Model, v.Prompt, input, answer.Reason)
}
