package web

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"math"
	"net/http"
	"strconv"

	"github.com/prompttune/prompttune/catalog"
)

//go:embed openapi.yaml
var openAPI []byte

func (s *server) apiDescription(w http.ResponseWriter, r *http.Request) error {
	send(w, r, http.StatusOK, "text/plain; charset=utf-8", openAPI) // so that a browser shows it
	return nil
}

func (s *server) apiList(w http.ResponseWriter, r *http.Request) error {
	entries, err := s.List(r.Context(), r.URL.Query().Get("search"))
	if err != nil {
		return err
	}
	return sendJSON(w, r, http.StatusOK, map[string]any{"prompts": entries})
}

func (s *server) apiGet(w http.ResponseWriter, r *http.Request) error {
	v, err := s.Get(r.Context(), r.PathValue("ref"), r.URL.Query().Get("model"))
	if err != nil {
		return err
	}
	v.Request = "" // it quotes rows
	return sendJSON(w, r, http.StatusOK, v)
}

// apiHistory gives whole versions, which can be large, so it gives a page of them.
func (s *server) apiHistory(w http.ResponseWriter, r *http.Request) error {
	limit, limitErr := wholeNumber(r, "limit", 100, 1000)
	offset, offsetErr := wholeNumber(r, "offset", 0, math.MaxInt32)
	if err := cmp.Or(limitErr, offsetErr); err != nil {
		return err
	}
	name := r.PathValue("name")
	history, err := s.History(r.Context(), name, r.URL.Query().Get("model"))
	if err != nil {
		return err
	}
	versions := []catalog.Version{}
	for _, summary := range first(history[min(offset, len(history)):], limit) {
		v, err := s.Get(r.Context(), summary.Ref(), summary.Model)
		if err != nil {
			return err
		}
		v.Request = "" // it quotes rows
		versions = append(versions, v)
	}
	return sendJSON(w, r, http.StatusOK, map[string]any{"name": name, "versions": versions, "total": len(history)})
}

func wholeNumber(r *http.Request, name string, fallback, most int) (int, error) {
	text := r.URL.Query().Get(name)
	if text == "" {
		return fallback, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 || n > most {
		return 0, statusf(http.StatusBadRequest, "%s must be a whole number from 0 to %d, not %q", name, most, text)
	}
	return n, nil
}

func sendJSON(w http.ResponseWriter, r *http.Request, status int, v any) error {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	err := enc.Encode(v)
	if err == nil {
		send(w, r, status, "application/json", b.Bytes())
	}
	return err
}
