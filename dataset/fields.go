package dataset

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/table/sheet"
	"github.com/prompttune/prompttune/internal/text/pyliteral"
	"github.com/prompttune/prompttune/internal/text/value"
)

// A fieldReader reads an extraction's answers, from a column of objects or from a column for each field.
type fieldReader struct {
	table     *sheet.Table
	perColumn bool
	asked     bool // the fields were given
	like      bool // by a prompt, which may have some that the file lacks

	fields []string
	place  map[string]int // by fieldKey
	named  map[int]bool   // the fields that some object has a member for
	counts map[string]int

	likeTypes map[string]string
	types     map[int]*typeReader

	patterns map[string]int32 // which fields are present, numbered
	rows     []int32

	placeholders sheet.Lines
}

// missingValue matches what R, pandas and spreadsheets write for a missing value.
var missingValue = regexp.MustCompile(`^(?i:n/?a|nan|none|<na>|#n/a|#[a-z/0]+[!?])$`)

func newFieldReader(table *sheet.Table, opts Options, perColumn bool, titles []string) *fieldReader {
	r := &fieldReader{
		table: table, perColumn: perColumn, asked: len(opts.Fields) > 0, like: len(opts.Like.Fields) > 0,
		place: map[string]int{}, named: map[int]bool{}, counts: map[string]int{}, patterns: map[string]int32{},
		likeTypes: opts.Like.Types, types: map[int]*typeReader{},
	}
	if perColumn && !r.like {
		r.fields = sheet.Unique(titles)
		return r
	}
	for _, name := range opts.Fields {
		r.addField(name)
	}
	return r
}

func fieldKey(name string) string { return labelKey(strings.ReplaceAll(name, "_", " ")) }

func (r *fieldReader) addField(name string) {
	if _, ok := r.place[fieldKey(name)]; !ok {
		r.place[fieldKey(name)] = len(r.fields)
		r.fields = append(r.fields, tidy(name))
	}
}

func (r *fieldReader) typeOf(field int) *typeReader {
	if r.types[field] == nil {
		r.types[field] = newTypeReader(r.likeTypes[r.fields[field]])
	}
	return r.types[field]
}

func (r *fieldReader) add(line int, cells []string) (bool, error) {
	if !r.perColumn {
		object, err := objectIn(cells[0])
		if err != nil {
			return false, r.table.Errorf(line, "%w", err)
		}
		for _, m := range sheet.Members([]byte(object)) {
			if !r.asked {
				r.addField(m.Name)
			}
			if i, ok := r.place[fieldKey(m.Name)]; ok {
				r.named[i] = true
				r.typeOf(i).AddJSON(m.Value)
			}
		}
		if len(r.fields) > sheet.MaxColumns {
			return false, r.table.Errorf(line, "the objects have more names than the limit of %d: choose some with --fields", sheet.MaxColumns)
		}
	}
	var present []int
	values := r.values(cells)
	r.placeholders.AddIf(slices.ContainsFunc(values, missingValue.MatchString), line)
	for i, v := range values {
		if r.typeOf(i).check(v, line); r.perColumn {
			r.typeOf(i).AddCell(v)
		}
		if v != "" {
			present = append(present, i)
			r.counts[r.fields[i]]++
		}
	}
	pattern := fmt.Sprint(present)
	if _, ok := r.patterns[pattern]; !ok {
		r.patterns[pattern] = int32(len(r.patterns))
	}
	r.rows = append(r.rows, r.patterns[pattern])
	return true, nil
}

// objectIn returns a cell's object as JSON.
func objectIn(cell string) (string, error) {
	cell = strings.TrimSpace(cell)
	if pyliteral.Depth(cell) > sheet.MaxNesting {
		return "", fmt.Errorf("the answer is nested deeper than the limit of %d levels: flatten it", sheet.MaxNesting)
	}
	if cell == "null" || cell == "None" || cell == "[]" {
		return "{}", nil
	}
	object, err := pyliteral.JSON(cell)
	if err != nil { // a word processor's quotes
		object, err = pyliteral.JSON(strings.NewReplacer("“", `"`, "”", `"`).Replace(cell))
	}
	if err != nil || object[0] != '{' {
		return "", fmt.Errorf(`the answer %s is not a JSON object: write it as {"name": "value"}, which in CSV is quoted as "{""name"": ""value""}"`, quote(cell))
	}
	return object, nil
}

// values returns a value for each field, from cells that add has accepted.
func (r *fieldReader) values(cells []string) []string {
	values := make([]string, len(r.fields))
	if r.perColumn {
		for i := range values {
			values[i] = cellValue(cells[i])
		}
		return values
	}
	object, _ := objectIn(cells[0])
	for _, m := range sheet.Members([]byte(object)) {
		if i, ok := r.place[fieldKey(m.Name)]; ok {
			values[i] = value.FromJSON(m.Value)
		}
	}
	return values
}

// cellValue returns the value in a field's own column.
func cellValue(cell string) string {
	cell = strings.TrimSpace(cell)
	if strings.IndexAny(cell, "[{") == 0 && pyliteral.Depth(cell) <= sheet.MaxNesting {
		if items, ok := pyliteral.List(cell); ok {
			return value.FromJSON([]byte(value.JSON(items)))
		}
		if nested, err := pyliteral.JSON(cell); err == nil {
			return value.FromJSON([]byte(nested))
		}
	}
	if strings.EqualFold(cell, "null") {
		return ""
	}
	if whole, ok := strings.CutSuffix(cell, ".0"); ok && value.Equal(whole, cell) {
		return whole
	}
	return cell
}

func (r *fieldReader) finish(s *Set) error {
	if len(r.fields) == 0 {
		return sheet.Errorf("every answer in %s is an empty object: fill in some fields", s.Name)
	}
	s.Task, s.Fields, s.Counts, s.Types = Extraction, r.fields, r.counts, map[string]string{}
	var never []string
	for i, field := range r.fields {
		if !r.perColumn && !r.named[i] && !r.like {
			return sheet.Errorf("no answer in %s has the field %q: check --fields against column %q", s.Name, field, s.AnswerColumns[0])
		}
		if s.Types[field] = r.typeOf(i).result(); s.Counts[field] == 0 {
			s.Counts[field], never = 0, append(never, field)
		}
		s.warnOf(r.typeOf(i).nonNumbers(), "found %s where %q is not a number, as it is in the others, so the field is read as text; if it should be a number, fix or empty those values", field)
	}
	if len(never) > 0 {
		s.warnf("no row has a value for %s, so a model is right whenever it leaves that field empty", quoteAll(never))
	}
	s.warnOf(r.placeholders, "found %s with a value such as NA, NaN or None, which is read as text; leave a field empty to say that it is absent")
	s.strata = mergeSmallStrata(r.rows, len(r.patterns))
	s.want = func(i int) map[string]string {
		cells := make([]string, len(s.AnswerColumns))
		for j := range cells {
			cells[j] = s.cells.at(i, len(s.Inputs)+j)
		}
		want := map[string]string{}
		for j, v := range r.values(cells) {
			want[r.fields[j]] = v
		}
		return want
	}
	r.table = nil // the set outlives the file
	return nil
}

// mergeSmallStrata makes one stratum of all that are too small to be divided.
func mergeSmallStrata(strata []int32, n int) []int32 {
	sizes := make([]int, n)
	for _, stratum := range strata {
		sizes[stratum]++
	}
	rare := func(size int) bool { return size < max(5, len(strata)/200) }
	pool := int32(slices.IndexFunc(sizes, rare))
	for i, stratum := range strata {
		if rare(sizes[stratum]) {
			strata[i] = pool
		}
	}
	return strata
}
