package archive

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"unicode/utf8"

	"github.com/prompttune/prompttune/catalog"
)

// Marshal returns the text of a snapshot.
func Marshal(s catalog.Snapshot) ([]byte, error) {
	f := file{Format: 1, Prompts: []entry{}, Records: map[string][]byte{}}
	places := map[[2]string]int{}
	entryOf := func(name, model string) *entry {
		key := [2]string{name, model}
		if _, ok := places[key]; !ok {
			places[key] = len(f.Prompts)
			f.Prompts = append(f.Prompts, entry{Name: name, Model: model})
		}
		return &f.Prompts[places[key]]
	}
	for _, v := range s.Versions {
		written, err := fromVersion(v)
		if err != nil {
			return nil, err
		}
		if len(v.UsedRows) > 0 {
			written.UsedRows = fmt.Sprintf("%.8x", sha256.Sum256(v.UsedRows))
			f.Records[written.UsedRows] = v.UsedRows
		}
		if len(v.Files) > 0 {
			f.Format = format
		} else if v.Interim || written.Checksum != "" {
			f.Format = max(f.Format, 3)
		} else if len(v.UsedRows) > 0 {
			f.Format = max(f.Format, 2)
		}
		e := entryOf(v.Name, v.Model)
		e.Versions = append(e.Versions, written)
	}
	for _, m := range s.TagMoves {
		e := entryOf(m.Name, m.Model)
		e.TagLog = append(e.TagLog, tagMove{m.Tag, m.To, m.Rollback, m.MovedAt})
	}
	for _, id := range s.Retired {
		entryOf(id.Name, id.Model).Retired = id.Number
	}
	return Indent(f)
}

func fromVersion(v catalog.Version) (version, error) {
	written := version{
		Number: v.Number, Tags: v.Tags, CreatedAt: v.CreatedAt, Message: v.Message, Parent: v.Parent, Move: v.Move,
		Task: v.Task, Run: v.Run, Step: v.Step, Interim: v.Interim, Scores: v.Scores,
	}
	for _, f := range v.Files {
		if utf8.Valid(f.Data) && bytes.IndexByte(f.Data, 0) < 0 {
			written.Files = append(written.Files, ownFile{Name: f.Name, Kind: f.Kind, Text: split(string(f.Data))})
		} else {
			written.Files = append(written.Files, ownFile{Name: f.Name, Kind: f.Kind, Bytes: f.Data})
		}
	}
	stored, err := v.Prompt.MarshalJSON()
	if err == nil {
		err = json.Unmarshal(stored, &written.Prompt)
	}
	var text string // as the prompt's format spells it
	if err == nil {
		err = json.Unmarshal(written.Prompt["text"], &text)
	}
	written.Text = split(text)
	delete(written.Prompt, "text")
	if len(v.Scores) > 0 {
		written.Checksum = written.checksum()
	}
	return written, err
}

var (
	// numbers is an indented list or object that holds only numbers. A JSON string has no line feed, so none can match it.
	numbers = regexp.MustCompile(`[{\[]\n(?: *(?:".*": )?-?\d[\d.e+-]*,?\n)+ *[}\]]`)
	indent  = regexp.MustCompile(`\n *`)
)

// Indent returns v as indented JSON, in which a list or an object of numbers takes one
// line. A calibration's thousands of weights would otherwise bury all else.
func Indent(v any) ([]byte, error) {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	if err := enc.Encode(v); err != nil {
		return nil, err
	}
	return numbers.ReplaceAllFunc(b.Bytes(), func(block []byte) []byte { return indent.ReplaceAll(block, []byte(" ")) }), nil
}
