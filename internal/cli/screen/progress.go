package screen

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/prompttune/prompttune/internal/cli/term"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/tuner"
)

// A Meter shows how far a sweep over rows has come, and how long it will take:
// on a terminal as one line that is redrawn, and elsewhere as a line now and then.
type Meter struct {
	p   *Printer
	now func() time.Time

	last   tuner.Progress
	lastAt time.Time
	// spent is the time that calls of this sweep took, replies from the cache aside.
	spent time.Duration
	calls int

	shownAt time.Time
}

func (p *Printer) meter(now func() time.Time) *Meter {
	return &Meter{p: p, now: now, lastAt: now(), shownAt: now()}
}

// Progress shows progress, unless it was shown a moment ago.
func (m *Meter) Progress(progress tuner.Progress) {
	now := m.now()
	if progress.Stage != m.last.Stage {
		m.spent, m.calls = 0, 0
	}
	// The run's first call is left out: it may have waited for the model to load.
	if calls := progress.Usage.Calls - m.last.Usage.Calls; calls > 0 && m.last.Usage.Calls > 0 {
		m.spent, m.calls = m.spent+now.Sub(m.lastAt), m.calls+calls
	}
	m.last, m.lastAt = progress, now

	switch since := now.Sub(m.shownAt); {
	case m.p.terminal && (progress.Done <= 1 || since >= 100*time.Millisecond):
		m.p.w.draw(indent + m.p.style.Dim(term.Line(m.line(bar(progress)), m.p.width-len(indent)-1)))
		m.shownAt = now
	case !m.p.terminal && since >= 15*time.Second:
		m.p.say(indent, plain, "%s", m.line(""))
		m.shownAt = now
	}
}

// Clear takes the meter off the screen, to make way for another stream's output.
func (m *Meter) Clear() { m.p.w.draw("") }

func (m *Meter) line(bar string) string {
	const enoughToTell = 3
	if m.last.Total == 0 {
		return m.last.Stage + ": " + say.Count(m.last.Done, "request")
	}
	line := fmt.Sprintf("%s %s %s of %s", m.last.Stage, bar, say.Number(m.last.Done), say.Number(m.last.Total))
	if m.calls >= enoughToTell {
		left := m.spent / time.Duration(m.calls) * time.Duration(m.last.Total-m.last.Done)
		line += fmt.Sprintf(", about %s left", say.Duration(max(left, time.Second)))
	}
	return line
}

func bar(progress tuner.Progress) string {
	const width = 24
	done := min(width, width*progress.Done/max(progress.Total, 1))
	return strings.Repeat("█", done) + strings.Repeat("░", width-done)
}

// A screen is a stream whose last line may be a passing one, which the next write erases.
type screen struct {
	mu    sync.Mutex
	w     io.Writer
	drawn bool
}

func (s *screen) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.replace("")
	return s.w.Write(data)
}

func (s *screen) draw(line string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.replace(line)
}

func (s *screen) replace(line string) {
	if s.drawn || line != "" {
		fmt.Fprint(s.w, "\r\x1b[K"+line)
	}
	s.drawn = line != ""
}
