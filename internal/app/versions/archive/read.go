package archive

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strings"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/text/textfile"
	"github.com/prompttune/prompttune/internal/text/value"
)

var conflict = regexp.MustCompile(`(?m)^<{7} `)

// Unmarshal reads what [Marshal] wrote. It refuses a field that it does not know, rather than lose it.
func Unmarshal(data []byte) (catalog.Snapshot, error) {
	text, err := textfile.Decode(data)
	if err != nil {
		return catalog.Snapshot{}, err
	}
	f, err := parse(text)
	if err != nil {
		return catalog.Snapshot{}, err
	}
	var s catalog.Snapshot
	for _, e := range f.Prompts {
		for _, written := range e.Versions {
			v, err := written.toVersion(e)
			if err != nil {
				return catalog.Snapshot{}, fmt.Errorf("the prompt of %s: %w", v.ID().Ref(), err)
			}
			if v.UsedRows = f.Records[written.UsedRows]; v.UsedRows == nil && written.UsedRows != "" {
				return catalog.Snapshot{}, fmt.Errorf("the used_rows of %s, %q, are not among the file's row_records: export it again", v.ID().Ref(), written.UsedRows)
			}
			s.Versions = append(s.Versions, v)
		}
		for _, m := range e.TagLog {
			s.TagMoves = append(s.TagMoves, catalog.TagMove{Name: e.Name, Model: e.Model, Tag: m.Tag, To: m.To, Rollback: m.Rollback, MovedAt: m.MovedAt})
		}
		if e.Retired > 0 {
			s.Retired = append(s.Retired, catalog.ID{Name: e.Name, Model: e.Model, Number: e.Retired})
		}
	}
	return s, nil
}

func parse(text string) (f file, err error) {
	line := func(offset int64) int { return 1 + strings.Count(text[:min(int(offset), len(text))], "\n") }
	if at := conflict.FindStringIndex(text); at != nil {
		return f, fmt.Errorf("line %d is a merge conflict: import each side's file in turn, then export again", line(int64(at[0])))
	}
	var syntax *json.SyntaxError
	var mistyped *json.UnmarshalTypeError
	err = json.Unmarshal([]byte(text), &f)
	switch {
	case f.Format > format:
		return f, fmt.Errorf("it was written by a newer release of prompttune (format %d; this one reads %d): upgrade prompttune", f.Format, format)
	case !strings.Contains(text, `"prompttune_catalog"`), err == nil && f.Format < 1:
		return f, errors.New(`it is not a catalog, nor what "prompttune export" writes in its default format`)
	case errors.As(err, &syntax):
		return f, fmt.Errorf("line %d is not valid JSON: %w", line(syntax.Offset), err)
	case errors.As(err, &mistyped):
		return f, fmt.Errorf("line %d: %s cannot be a %s", line(mistyped.Offset), mistyped.Field, mistyped.Value)
	}
	strict := json.NewDecoder(strings.NewReader(text))
	strict.DisallowUnknownFields()
	return f, strict.Decode(new(file))
}

func (w version) toVersion(e entry) (catalog.Version, error) {
	v := catalog.Version{
		Name: e.Name, Model: e.Model, Number: w.Number, Tags: w.Tags, CreatedAt: w.CreatedAt, Message: w.Message, Parent: w.Parent,
		Move: w.Move, Task: w.Task, Run: w.Run, Step: w.Step, Request: w.Request.String(), Scores: w.Scores, Interim: w.Interim,
	}
	if w.Checksum != "" && w.Checksum != w.checksum() {
		v.Scores, v.Message = nil, "edited in an export, so it has no scores"
	}
	for _, f := range w.Files {
		v.Files = append(v.Files, catalog.File{Name: f.Name, Kind: f.Kind, Data: append(f.Bytes, f.Text.String()...)})
	}
	members := map[string]json.RawMessage{}
	maps.Copy(members, w.Prompt)
	members["text"] = json.RawMessage(value.JSON(w.Text.String()))
	stored, err := json.Marshal(members)
	if err == nil {
		err = v.Prompt.UnmarshalJSON(stored)
	}
	return v, err
}
