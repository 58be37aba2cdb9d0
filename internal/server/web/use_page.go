package web

import (
	"net/http"
	"net/url"
	"slices"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/server/workbench"
)

// A useView offers a version to a file of rows, and to a program.
type useView struct {
	catalog.Version
	// Ref is what the calls name: one of the version's tags, or else its number. Refs links to each that they could.
	Ref   string
	Refs  []link
	Calls []call
	// Form is nil on a read-only server.
	Form    *uploadForm
	Uploads []link
}

func useURL(ref, model string) string {
	return "/use/" + url.PathEscape(ref) + "?model=" + url.QueryEscape(model)
}

func (s *server) usePage(w http.ResponseWriter, r *http.Request) error {
	ref := r.PathValue("ref")
	v, err := s.Get(r.Context(), ref, r.URL.Query().Get("model"))
	if err != nil {
		return err
	}
	view := useView{Version: v}
	for _, tag := range v.Tags {
		view.Refs = append(view.Refs, link{Text: v.Name + "@" + tag})
	}
	view.Refs = append(view.Refs, link{Text: v.ID().Ref()})
	for i, l := range view.Refs {
		view.Refs[i].Href = useURL(l.Text, v.Model)
	}
	view.Refs[len(v.Tags)].Href += "&by=number"
	if view.Ref = view.Refs[0].Text; r.URL.Query().Has("by") { // a program should name a tag, where there is one
		view.Ref = v.ID().Ref()
	} else if slices.ContainsFunc(view.Refs[:len(v.Tags)], func(l link) bool { return l.Text == ref }) {
		view.Ref = ref
	}
	if view.Calls, err = s.callsFor(r, v, view.Ref); err != nil {
		return err
	}
	if !s.ReadOnly {
		query := "?" + url.Values{"ref": {v.ID().Ref()}, "model": {v.Model}}.Encode()
		view.Form = &uploadForm{uploadsPath + query, s.Workbench.MaxUpload}
		uploads, err := s.Workbench.Uploads(r.Context())
		if err != nil {
			return err
		}
		for _, u := range first(uploads, 5) {
			view.Uploads = append(view.Uploads, link{u.Name, uploadURL(u.ID) + "/answer" + query})
		}
	}
	return show(w, r, http.StatusOK, page{Title: "Use " + view.Ref, Section: "catalog", Template: "use.html", Data: view})
}

// readBulk returns the version that a request names, and what is asked of it.
func (s *server) readBulk(r *http.Request) (catalog.Version, workbench.Bulk, error) {
	v, err := s.Get(r.Context(), r.Form.Get("ref"), r.Form.Get("model"))
	return v, workbench.Bulk{Version: v.ID(), Columns: r.Form["column"]}, err
}

// bulkPage shows which columns a version would read, before any row is paid for.
func (s *server) bulkPage(w http.ResponseWriter, r *http.Request, u workbench.Upload) error {
	v, bulk, err := s.readBulk(r)
	if err != nil {
		return err
	}
	view := struct {
		Upload  workbench.Upload
		Version catalog.Version
		workbench.BulkPreview
		// Chosen has the column of each input, or "".
		Chosen []string
	}{Upload: u, Version: v, Chosen: make([]string, len(v.Prompt.InputNames()))}
	if view.BulkPreview, err = s.Workbench.PreviewBulk(r.Context(), u, bulk); err != nil {
		return err
	}
	if view.File != nil {
		copy(view.Chosen, view.File.Columns)
	}
	return show(w, r, http.StatusOK, page{Title: "Answer " + u.Name, Section: "data", Template: "bulk.html", Data: view})
}

func (s *server) startBulk(w http.ResponseWriter, r *http.Request, u workbench.Upload) error {
	_, bulk, err := s.readBulk(r)
	if err != nil {
		return err
	}
	job, err := s.Workbench.StartBulk(r.Context(), u, bulk)
	if err != nil {
		return err
	}
	return seeOther(w, r, jobURL(job.ID))
}
