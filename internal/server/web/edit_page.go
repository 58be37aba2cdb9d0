package web

import (
	"net/http"
	"net/url"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/tune"
	"github.com/prompttune/prompttune/internal/server/workbench"
)

// An editView is the form for a version's new text.
type editView struct {
	catalog.Version
	Origin tune.Origin
	// Text and Note are what the fields hold.
	Text, Note string
	// Refusal says what is wrong with them, and Impossible why the version cannot be edited here at all.
	Refusal, Impossible string
}

func editURL(id catalog.ID) string {
	return "/edit/" + url.PathEscape(id.Ref()) + "?model=" + url.QueryEscape(id.Model)
}

// editPage shows the form, and takes what it sends.
func (s *server) editPage(w http.ResponseWriter, r *http.Request) error {
	v, err := s.Get(r.Context(), r.PathValue("ref"), r.URL.Query().Get("model"))
	if err != nil {
		return err
	}
	view, status := editView{Version: v, Text: v.Prompt.Text}, http.StatusOK
	if r.Method == http.MethodPost {
		view.Text, view.Note = formText(r, "text"), formText(r, "message")
		job, untested, err := s.Workbench.StartEdit(r.Context(), workbench.Edit{Parent: v.ID(), Edit: tune.Edit{Text: view.Text, Message: view.Note}})
		if err == nil && job.ID != "" {
			return seeOther(w, r, jobURL(job.ID))
		} else if err == nil {
			return seeOther(w, r, versionURL(untested.ID()))
		}
		status, view.Refusal = refusal(err)
	}
	if view.Origin, err = s.Workbench.Origin(r.Context(), v.ID()); app.IsBadInput(err) {
		_, view.Impossible = refusal(err)
	} else if err != nil {
		return err
	}
	return show(w, r, status, page{Title: "Edit " + v.ID().Ref(), Section: "catalog", Template: "edit.html", Data: view})
}
