package web

import (
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/server/service"
	"github.com/prompttune/prompttune/internal/server/workbench"
)

// workbenchRoutes are those of the pages that upload, label and tune.
var workbenchRoutes = []route{
	{"GET", uploadsPath, writable((*server).uploadsPage)},
	{"POST", uploadsPath, writable((*server).addUpload)},
	{"GET", "/data/{upload}", onUpload((*server).tunePage)},
	{"POST", "/data/{upload}/columns", onUpload((*server).setColumns)},
	{"POST", "/data/{upload}/layout", onUpload((*server).setLayout)},
	{"POST", "/data/{upload}/tune", onUpload((*server).startTune)},
	{"POST", "/data/{upload}/delete", onUpload((*server).deleteUpload)},
	{"GET", "/data/{upload}/label", onUpload((*server).labelPage)},
	{"POST", "/data/{upload}/label", onUpload((*server).saveLabel)},
	{"POST", "/data/{upload}/undo", onUpload((*server).undoLabel)},
	{"POST", "/data/{upload}/several", onUpload((*server).allowSeveral)},
	{"GET", "/data/{upload}/file", onUpload((*server).labelledFile)},
	{"GET", "/data/{upload}/answer", onUpload((*server).bulkPage)},
	{"POST", "/data/{upload}/answer", onUpload((*server).startBulk)},
	{"GET", "/jobs/{job}", onJob((*server).jobPage)},
	{"GET", "/jobs/{job}/file", onJob((*server).jobFile)},
	{"POST", "/jobs/{job}/stop", onJob((*server).stopJob)},
	{"POST", "/jobs/{job}/resume", onJob((*server).restartJob)},
	{"POST", "/jobs/{job}/remove", onJob((*server).removeJob)},
	{"POST", "/runs/{id}/resume", writable((*server).resumeRun)},
	{"POST", "/runs/{id}/labels", writable((*server).correctLabel)},
	{"GET", "/edit/{ref}", writable((*server).editPage)},
	{"POST", "/edit/{ref}", writable((*server).editPage)},
	{"GET", "/use/{ref}", (*server).usePage},
}

const uploadsPath = "/data"

type handler = func(*server, http.ResponseWriter, *http.Request) error

// writable refuses a request to a read-only server, and reads any form that is not an upload.
func writable(next handler) handler {
	return func(s *server, w http.ResponseWriter, r *http.Request) error {
		switch {
		case s.ReadOnly && r.Method == http.MethodPost:
			return service.ErrReadOnly
		case s.ReadOnly:
			return statusf(http.StatusForbidden, "the server was started with --read-only, so it takes no files, labels or runs")
		}
		if err := r.ParseForm(); err != nil {
			return badBody(err, "a form")
		}
		return withStatus(next(s, w, r))
	}
}

func onUpload(next func(*server, http.ResponseWriter, *http.Request, workbench.Upload) error) handler {
	return writable(func(s *server, w http.ResponseWriter, r *http.Request) error {
		u, err := s.Workbench.Upload(r.Context(), r.PathValue("upload"))
		if err != nil {
			return err
		}
		return next(s, w, r, u)
	})
}

func onJob(next func(*server, http.ResponseWriter, *http.Request, workbench.Job) error) handler {
	return writable(func(s *server, w http.ResponseWriter, r *http.Request) error {
		job, err := s.Workbench.Job(r.Context(), r.PathValue("job"))
		if err != nil {
			return err
		}
		return next(s, w, r, job)
	})
}

// withStatus gives a status to the errors of the workbench.
func withStatus(err error) error {
	switch {
	case err == nil || statusOf(err) != http.StatusInternalServerError:
		return err
	case errors.Is(err, workbench.ErrNotFound):
		return statusError{http.StatusNotFound, err}
	case errors.Is(err, workbench.ErrTooLarge):
		return statusError{http.StatusRequestEntityTooLarge, err}
	case errors.Is(err, workbench.ErrConflict):
		return statusError{http.StatusConflict, err}
	case app.IsBadInput(err):
		return statusError{http.StatusBadRequest, err}
	}
	return err
}

// refusal returns the status and the words with which a form's own page reports err.
func refusal(err error) (status int, message string) {
	if err == nil {
		return http.StatusOK, ""
	}
	return statusOf(withStatus(err)), inPageTerms(err.Error())
}

func seeOther(w http.ResponseWriter, r *http.Request, address string) error {
	http.Redirect(w, r, address, http.StatusSeeOther)
	return nil
}

func uploadURL(id string) string { return uploadsPath + "/" + url.PathEscape(id) }

func jobURL(id string) string { return "/jobs/" + url.PathEscape(id) }

// formText returns a field without the space around it, and with the line breaks that its user typed.
func formText(r *http.Request, name string) string {
	return strings.TrimSpace(strings.ReplaceAll(r.Form.Get(name), "\r\n", "\n"))
}

// formNumber returns a field's number, which is 0 if it is empty.
func formNumber(r *http.Request, name, title string) (float64, error) {
	text := formText(r, name)
	n, err := strconv.ParseFloat(text, 64)
	if text != "" && (err != nil || !(n >= 0 && n <= 1e6)) {
		return 0, statusf(http.StatusBadRequest, "“%s” must be a number from 0 to 1,000,000, not %q", title, text)
	}
	return n, nil
}

// transferTime is how long an upload or a download may take.
const transferTime = 15 * time.Minute

func allowSlowTransfer(w http.ResponseWriter) {
	control, deadline := http.NewResponseController(w), time.Now().Add(transferTime)
	_, _ = control.SetReadDeadline(deadline), control.SetWriteDeadline(deadline) // without them, the server's own hold
}

func download(w http.ResponseWriter, r *http.Request, name string, content io.ReadSeeker) {
	allowSlowTransfer(w)
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	w.Header().Set("Cache-Control", "no-store")
	http.ServeContent(w, r, "", time.Time{}, content)
}

// bodyLimit returns the most bytes that a request's body may hold.
func (s *server) bodyLimit(r *http.Request) int64 {
	if r.URL.Path == uploadsPath && strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/form-data") {
		return s.Workbench.MaxUpload + maxBody
	}
	return maxBody
}

type readOnlyKey struct{}

// withMode tells the frame of any page whether the server is read-only.
func (s *server) withMode(r *http.Request) *http.Request {
	return r.WithContext(context.WithValue(r.Context(), readOnlyKey{}, s.ReadOnly))
}
