package record

import (
	"bufio"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/prompttune/prompttune/internal/gateway"
	"github.com/prompttune/prompttune/internal/table/sheet"
	"github.com/prompttune/prompttune/internal/text/traffic"
)

// A sorter says which file a request belongs in. Words that look like an instruction
// may be an input's, which shows when they are new again and again: the sorter then stops counting them.
type sorter struct{ files []*file }

type file struct {
	name string
	// Marks are those of its first request, and rows counts those that had them.
	traffic.Marks
	rows int
	// open reports that it takes whatever opening the user's message has.
	open bool
}

const (
	maxFiles = 200
	// After so many files with one request each, a mark is taken to vary.
	strayOpenings = 3
	straySystems  = 10
	otherName     = "other-prompts-000000.jsonl"
)

var (
	ownName   = regexp.MustCompile(`^[a-z-]+-[0-9a-f]{6}\.jsonl$`)
	plainWord = regexp.MustCompile(`\b[a-z]{1,14}\b`)
)

func (s *sorter) nameFor(m traffic.Marks) string {
	var open *file
	var strays, similar []*file
	for _, f := range s.files {
		switch {
		case f.Format != m.Format:
		case f.System != m.System:
			if start := f.System[:min(len(f.System), 20)]; f.rows == 1 && start != "" && strings.HasPrefix(m.System, start) {
				similar = append(similar, f)
			}
		case f.Opening == m.Opening || m.Closing != "" && f.Closing == m.Closing:
			f.rows++
			return f.name
		case f.open:
			open = f
		case f.rows == 1:
			strays = append(strays, f)
		}
	}
	switch {
	case open != nil:
		return open.name
	case len(strays) >= straySystems || m.System != "" && (len(strays) >= strayOpenings || len(strays) > 0 && m.Opening == ""):
		strays[0].open = true
		return strays[0].name
	case len(similar) >= straySystems:
		return similar[0].name
	case len(s.files) >= maxFiles:
		return otherName
	}
	words := plainWord.FindAllString(strings.ToLower(m.System+" "+m.Opening), 5)
	if words == nil {
		words = []string{"prompt"}
	}
	name := fmt.Sprintf("%s-%.3x.jsonl", strings.Join(words, "-"), sha256.Sum256(fmt.Appendf(nil, "%q", m)))
	s.add(name, m, 1)
	return name
}

func (s *sorter) add(name string, m traffic.Marks, rows int) {
	s.files = append(s.files, &file{name: name, Marks: m, rows: rows, open: m.System != "" && m.Opening == ""})
}

// recall learns from the first lines of an earlier recording which requests belong in it.
func (s *sorter) recall(path string) {
	if filepath.Base(path) == otherName {
		return
	}
	in, err := os.Open(path)
	if err != nil {
		return
	}
	defer in.Close()
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, sheet.MaxRowSize)
	var own *file
	for n := 0; n < 5 && lines.Scan(); n++ {
		var line struct{ Request json.RawMessage }
		_ = json.Unmarshal(lines.Bytes(), &line) // then it holds no request
		req, err := gateway.ReadRequest(line.Request)
		switch m := traffic.MarksOf(req.Messages, req.Members); {
		case err != nil:
		case own == nil:
			s.add(filepath.Base(path), m, 1)
			own = s.files[len(s.files)-1]
		case m.System != own.System:
		case m.Opening == own.Opening || m.Closing != "" && m.Closing == own.Closing:
			own.rows++
		default:
			own.open = true
		}
	}
}
