package web

import (
	"bytes"
	"errors"
	"io"
	"net/http"

	"github.com/prompttune/prompttune/internal/demo"
	"github.com/prompttune/prompttune/internal/server/workbench"
)

// An uploadForm sends a file to Action.
type uploadForm struct {
	Action string
	Limit  int64
}

func (s *server) uploadsPage(w http.ResponseWriter, r *http.Request) error {
	return s.showUploads(w, r, nil)
}

func (s *server) showUploads(w http.ResponseWriter, r *http.Request, refused error) error {
	all, err := s.Workbench.Uploads(r.Context())
	if err != nil {
		return err
	}
	view := struct {
		Form    uploadForm
		Uploads []workbench.Upload
		Pager   pager
		Refusal string
	}{Form: uploadForm{uploadsPath, s.Workbench.MaxUpload}}
	view.Uploads, view.Pager = paginate(r, all, 0)
	status, message := refusal(refused)
	view.Refusal = message
	return show(w, r, status, page{Title: "Data", Section: "data", Template: "uploads.html", Data: view})
}

// addUpload stores a file. One that is sent with a version goes on to be answered by it.
func (s *server) addUpload(w http.ResponseWriter, r *http.Request) error {
	u, err := s.receive(w, r)
	switch query := r.URL.Query(); {
	case err != nil && query.Has("ref"):
		return err
	case err != nil:
		return s.showUploads(w, r, err)
	case query.Has("ref"):
		return seeOther(w, r, uploadURL(u.ID)+"/answer?"+query.Encode())
	}
	return seeOther(w, r, uploadURL(u.ID))
}

func (s *server) receive(w http.ResponseWriter, r *http.Request) (u workbench.Upload, err error) {
	if r.PostForm.Has("sample") {
		return s.Workbench.Add(r.Context(), "sample-tickets.csv", bytes.NewReader(demo.Tickets))
	}
	if r.ContentLength > s.bodyLimit(r) {
		return u, s.Workbench.TooLarge()
	}
	allowSlowTransfer(w)
	parts, err := r.MultipartReader()
	if err != nil {
		return u, badBody(err, "a form with a file")
	}
	part, err := parts.NextPart()
	if errors.Is(err, io.EOF) || err == nil && part.FileName() == "" {
		return u, statusf(http.StatusBadRequest, "no file was sent: choose one first")
	} else if err != nil {
		return u, badBody(err, "a form with a file")
	}
	if u, err = s.Workbench.Add(r.Context(), part.FileName(), part); errors.Is(err, io.ErrUnexpectedEOF) {
		err = statusf(http.StatusBadRequest, "the file was cut off on its way, and was not kept: send it again")
	}
	return u, err
}

func (s *server) deleteUpload(w http.ResponseWriter, r *http.Request, u workbench.Upload) error {
	if err := s.Workbench.Delete(r.Context(), u); err != nil {
		return err
	}
	return seeOther(w, r, uploadsPath)
}
