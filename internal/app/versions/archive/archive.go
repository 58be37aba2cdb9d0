// Package archive writes a catalog as text to keep in git, and reads it back.
//
// The text is JSON. Equal catalogs give equal bytes, each line of a prompt is a
// line of the file, and a new version only adds lines.
package archive

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/text/value"
)

// format rises when a release writes something that an older one would lose. Format 2 adds
// records of used rows and a score's answers, format 3 interim versions and checksums, and format 4 files.
// A file is written in the lowest format that can hold it.
const format = 4

type file struct {
	Format  int     `json:"prompttune_catalog"`
	Prompts []entry `json:"prompts"`
	// Records holds each record of used rows once, under the start of its SHA-256.
	Records map[string][]byte `json:"row_records,omitempty"`
}

// An entry holds one name and model.
type entry struct {
	Name  string `json:"name"`
	Model string `json:"model"`
	// Retired is the highest number used, if its version was deleted.
	Retired  int       `json:"retired,omitempty"`
	Versions []version `json:"versions"`
	TagLog   []tagMove `json:"tag_log,omitempty"`
}

type version struct {
	Number    int        `json:"version"`
	Tags      []string   `json:"tags,omitempty"`
	CreatedAt time.Time  `json:"created_at,omitzero"`
	Message   string     `json:"message,omitempty"`
	Parent    catalog.ID `json:"parent,omitzero"`
	Move      string     `json:"move,omitempty"`
	Task      string     `json:"task,omitempty"`
	Run       string     `json:"run,omitempty"`
	Step      int        `json:"step,omitempty"`
	Interim   bool       `json:"interim,omitempty"`
	UsedRows  string     `json:"used_rows,omitempty"` // a key of the file's Records
	Text      lines      `json:"text"`
	// Prompt is the stored prompt without its text.
	Prompt map[string]json.RawMessage `json:"prompt"`
	Files  []ownFile                  `json:"files,omitempty"`
	// Request quotes rows, so it is read from earlier formats and never written.
	Request lines           `json:"request,omitempty"`
	Scores  []catalog.Score `json:"scores,omitempty"`
	// Checksum is that of the prompt that the scores were measured on.
	Checksum string `json:"checksum,omitempty"`
}

// checksum sums up the text and the prompt, however the file is indented or its members are ordered.
func (v version) checksum() string {
	var members any
	_ = json.Unmarshal([]byte(value.JSON(v.Prompt)), &members) // they were read or written as JSON
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(value.JSON([]any{v.Text.String(), members}))))
}

// An ownFile is a [catalog.File]. It has Text if it is UTF-8, and else Bytes.
type ownFile struct {
	Name  string `json:"name"`
	Kind  string `json:"kind"`
	Text  lines  `json:"text,omitempty"`
	Bytes []byte `json:"bytes,omitempty"`
}

type tagMove struct {
	Tag      string    `json:"tag"`
	To       int       `json:"to"`
	Rollback bool      `json:"rollback,omitempty"`
	MovedAt  time.Time `json:"moved_at"`
}

// lines is a text cut at its line feeds.
type lines []string

func split(text string) lines {
	if text == "" {
		return lines{}
	}
	return strings.Split(text, "\n")
}

func (l lines) String() string { return strings.Join(l, "\n") }
