package sheet

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"regexp"
	"strings"

	"github.com/prompttune/prompttune/internal/text/textfile"
)

var jsonStart = regexp.MustCompile(`^\s*(\[\s*)?(\{\s*("([^"\\]|\\.)*"\s*:|\})|\[\s*")`)

var jsonString = regexp.MustCompile(`^"([^"\\]|\\.)*"\r?(\n|$)`)

// isJSON goes by the content, since standard input has no extension.
func (t *Table) isJSON(text textfile.File) bool {
	s := itemScanner{r: bufio.NewReader(text.Reader())}
	s.skip()
	start, _ := io.ReadAll(io.LimitReader(s.r, 4096)) // countLines has read it without error
	switch extension(t.Name) {
	case ".json", ".jsonl", ".ndjson":
		return len(start) > 0 && strings.IndexByte(`[{`, start[0]) >= 0 || jsonString.Match(start)
	case ".csv", ".tsv":
		line, _, _ := bytes.Cut(start, []byte("\n"))
		return jsonStart.Match(start) && json.Valid(line)
	}
	return jsonStart.Match(start)
}

func (t *Table) openJSON(text textfile.File, opts Options) error {
	t.Format, t.patch, t.usualExtension = "JSON, "+text.Encoding, t.patchJSON(text), ".jsonl"
	items, err := t.unwrap(t.items(text))
	if err != nil {
		return err
	}
	columns, objects := map[string]int{}, false
	t.Lines = 0
	for it, err := range items {
		if err != nil {
			return err
		}
		t.Lines++
		objects = objects || it.raw[0] == '{'
		for _, m := range Members(it.raw) {
			if _, ok := columns[m.Name]; !ok {
				columns[m.Name] = len(t.Header)
				t.Header = append(t.Header, m.Name)
			}
		}
		if len(t.Header) > MaxColumns {
			return t.tooWide(it.line)
		}
	}
	if t.Lines == 0 {
		return Errorf("%s is empty: it needs an object for each text", t.Name)
	}
	t.raw = func(yield func(Record, error) bool) {
		for it, err := range items {
			var rec Record
			if err == nil {
				rec, err = t.jsonRecord(it, columns, objects)
			}
			if !yield(rec, err) || err != nil {
				return
			}
		}
	}
	if objects {
		return nil
	}
	return t.findHeader(opts)
}

// jsonRecord lays out an object's members by name, or a list's in order.
func (t *Table) jsonRecord(it item, columns map[string]int, objects bool) (Record, error) {
	if objects && it.raw[0] != '{' {
		return Record{}, t.Errorf(it.line, "this is not an object like the other rows: fix it or remove it")
	}
	values := make([]json.RawMessage, len(columns))
	for _, m := range Members(it.raw) {
		values[columns[m.Name]] = m.Value
	}
	if !objects && json.Unmarshal(it.raw, &values) != nil {
		values = []json.RawMessage{it.raw}
	}
	rec := Record{Line: it.line, Cells: make([]string, len(values)), JSON: make([]bool, len(values)), raw: it.written, offset: it.offset}
	for i, raw := range values {
		rec.Cells[i], rec.JSON[i] = CellOf(raw)
	}
	return rec, nil
}

// CellOf returns a JSON value as a cell of a [Record], and whether it is other than a string.
func CellOf(raw json.RawMessage) (cell string, isJSON bool) {
	var compact bytes.Buffer
	if len(raw) > 0 && json.Unmarshal(raw, &cell) != nil && json.Compact(&compact, raw) == nil {
		cell = compact.String()
	}
	return cell, len(raw) == 0 || raw[0] != '"'
}

// A Member is a name and its value in a JSON object.
type Member struct {
	Name  string
	Value json.RawMessage
}

// Members returns those of a valid object in order, and none for any other value.
func Members(raw json.RawMessage) []Member {
	dec := json.NewDecoder(bytes.NewReader(raw))
	if open, _ := dec.Token(); open != json.Delim('{') {
		return nil
	}
	var all []Member
	for dec.More() {
		key, _ := dec.Token()
		name, _ := key.(string)
		m := Member{Name: name}
		if dec.Decode(&m.Value) != nil {
			break
		}
		all = append(all, m)
	}
	return all
}
