// Package stderrtail keeps the end of a child program's standard error, for the
// message that reports its failure.
package stderrtail

import (
	"strings"
	"sync"
)

// A Writer keeps the last bytes written to it. The zero value is ready.
type Writer struct {
	mu   sync.Mutex
	last []byte
}

func (w *Writer) Write(p []byte) (int, error) {
	const keep = 1000
	w.mu.Lock()
	defer w.mu.Unlock()
	w.last = append(w.last, p...)
	w.last = w.last[max(0, len(w.last)-keep):]
	return len(p), nil
}

// Suffix returns the text as the end of an error message, or "" if there is none.
func (w *Writer) Suffix() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	if text := strings.TrimSpace(strings.ToValidUTF8(string(w.last), "")); text != "" {
		return "; its standard error ends:\n" + text
	}
	return ""
}
