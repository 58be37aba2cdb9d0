package sheet

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// patched gives the label to to each row whose label is "old", and if a column is added, "v" in that.
func patched(t *testing.T, name, data, to string, added ...string) (string, error) {
	t.Helper()
	known := func(cell string) bool { return slices.Contains([]string{"text", "label"}, strings.TrimSpace(cell)) }
	table, err := Read(io.NewSectionReader(strings.NewReader(data), 0, int64(len(data))), name, Options{Known: known})
	if err != nil {
		return "", err
	}
	path := filepath.Join(t.TempDir(), name)
	err = table.Patch(path, slices.Concat(table.Header, added), func(yield func(Change, error) bool) {
		for rec, err := range table.Records() {
			change := Change{rec, map[int]any{}}
			if i := slices.IndexFunc(rec.Cells, func(cell string) bool { return cell == "old" || cell == "7" }); i >= 0 {
				if change.To[i] = to; len(added) > 0 {
					change.To[len(table.Header)] = "v"
				}
			}
			if !yield(change, err) {
				return
			}
		}
	})
	out, _ := os.ReadFile(path)
	return string(out), err
}

var patchable = map[string]string{
	"title.csv":  "Tickets; March\r\n\r\ntext;label\r\n\"two\r\nlines\";old\r\n\r\n café ;x;;\r\nb;old",
	"quoted.csv": "\ufeff\"text\",\"label\"\n\"a \"\"b\"\"\",\"old\"\n\"=c\",\"x\"\n",
	"lines.csv":  "id,text,note,label\r1,\"a\rb\",\"c\r\n\nd\",old\r2,\"No\" he said,\"e, f\",old\r",
	"sep.csv":    "sep=|\rlabel|text\rold|a\rx|b\r",
	"spaced.csv": "id, text, label\n1, \"a, b\", old\n2, c, y\n",
	"plain.tsv":  "text\tlabel\n\"open\told\na 5\" screen\tx\n",
	"a.jsonl":    "// export\r\n{\"text\": \"caf\\u00e9, }\",  \"n\": 1.50, \"label\" : \"old\"}\r\n\r\n{\"label\":\"x\",\"text\":NaN}",
	"array.json": "[\n  {\n    \"text\": \"a\",\n    \"label\": \"old\"\n  },\n  {\"text\": \"b\", \"label\": \"x\"}\n]\n",
	"under.json": `{"v": [1], "data": [{"text": "a", "label": "x"}, {"text": "b", "label": "old"}]}`,
	"split.json": `{"columns":["text","label"],"data":[["a","x"],["b","old"]]}`,
}

func TestPatchChangesOnlyItsCells(t *testing.T) {
	for name, text := range patchable {
		for kind, encode := range map[string]func(string) string{
			"UTF-8": strings.Clone,
			"UTF-16": func(s string) string {
				return encoded(unicode.UTF16(unicode.BigEndian, unicode.UseBOM), strings.TrimPrefix(s, "\ufeff"))
			},
			"Windows-1252": func(s string) string { return encoded(charmap.Windows1252, strings.TrimPrefix(s, "\ufeff")) },
		} {
			got, err := patched(t, name, encode(text), "neu")
			if want := encode(strings.ReplaceAll(text, "old", "neu")); got != want || err != nil {
				t.Errorf("%s in %s: got %q, %v", name, kind, got, err)
			}
		}
	}
}

func TestPatchWritesAsTheFileDoes(t *testing.T) {
	for _, c := range []struct{ name, data, to, added, want string }{
		{"a.csv", "text;label\nb;old\n", "p;q", "", "text;label\nb;\"p;q\"\n"},
		{"a.csv", "text;label\ncaf\xe9;old\n", "né", "", "text;label\ncaf\xe9;n\xe9\n"},
		{"a.csv", "text;label\r\ncaf\xe9;old\r\n", "账", "", "\ufefftext;label\r\ncafé;账\r\n"},
		{"a.csv", "Title\r\n\r\ntext;label\r\na;old\r\ntext;label\r\nb\r\nc;x", "n", "p", "Title\r\n\r\ntext;label;p\r\na;n;v\r\ntext;label;p\r\nb;;\r\nc;x;"},
		{"a.csv", "\"text\",\"label\"\n\"1\",\"a\",\"old\"\n\"2\",\"b\",\"x\"\n", "n", "p", ",\"text\",\"label\",\"p\"\n\"1\",\"a\",\"n\",\"v\"\n\"2\",\"b\",\"x\",\n"},
		{"a.csv", "text\r\nold\r\nwell, so it is\r\n", "n", "p", "text,p\r\nn,v\r\n\"well, so it is\",\r\n"},
		{"a.jsonl", `{"text": "a", "label": 7}` + "\n" + `{"text": "b"}`, "8", "p", `{"text": "a", "label": 8, "p": "v"}` + "\n" + `{"text": "b"}`},
		{"a.jsonl", "{'text': 'a', 'at': (1, 2), 'label': 'old'}", "n", "", `{'text': 'a', 'at': (1, 2), 'label': "n"}`},
	} {
		if got, err := patched(t, c.name, c.data, c.to, strings.Fields(c.added)...); got != c.want || err != nil {
			t.Errorf("%q: got %q, %v", c.data, got, err)
		}
	}
	if _, err := patched(t, "a.json", `{"text":["a","b"],"label":["old","x"]}`, "n"); !errors.Is(err, ErrNotInPlace) {
		t.Errorf("rows kept as columns: got %v", err)
	}
}

func TestPatchKeepsAWorkbook(t *testing.T) {
	book, data := excelize.NewFile(), new(strings.Builder)
	_, err := book.NewSheet("Notes")
	bold, styleErr := book.NewStyle(&excelize.Style{Font: &excelize.Font{Bold: true}})
	if err := errors.Join(err, styleErr, book.SetCellStr("Notes", "A1", "keep me"), book.SetCellStr("Sheet1", "A1", "Tickets"),
		book.SetSheetRow("Sheet1", "A3", &[]any{"text", "label"}), book.SetSheetRow("Sheet1", "A5", &[]any{"a", 7}), book.SetSheetRow("Sheet1", "A6", &[]any{"b", 9}),
		book.SetCellFormula("Sheet1", "B6", "4+5"), book.SetCellStyle("Sheet1", "B5", "B5", bold), book.SetColWidth("Sheet1", "A", "A", 44), book.Write(data)); err != nil {
		t.Fatal(err)
	}
	got, err := patched(t, "a.xlsx", data.String(), "8", "p")
	if err != nil {
		t.Fatal(err)
	}
	if book, err = excelize.OpenReader(strings.NewReader(got)); err != nil {
		t.Fatal(err)
	}
	rows, _ := book.GetRows("Sheet1")
	note, _ := book.GetCellValue("Notes", "A1")
	formula, _ := book.GetCellFormula("Sheet1", "B6")
	style, _ := book.GetCellStyle("Sheet1", "B5")
	kind, _ := book.GetCellType("Sheet1", "B5")
	width, _ := book.GetColWidth("Sheet1", "A")
	if joined(rows) != "Tickets /  / text¦label¦p /  / a¦8¦v / b¦9" || note != "keep me" || formula != "4+5" || style != bold || kind != excelize.CellTypeUnset || width != 44 {
		t.Errorf("got %q, note %q, formula %q, style %d, type %d, width %v", joined(rows), note, formula, style, kind, width)
	}
}

func TestAWorkbooksStoredValuesAreRead(t *testing.T) {
	moment := time.Date(2025, 3, 10, 14, 7, 9, 0, time.UTC)
	for _, c := range []struct {
		value        any
		format, want string
	}{
		{1234.56, `#,##0 "days"`, "1234.56"}, {0.256, "0%", "0.256"}, {0.1 + 0.7, "[Red]0.0", "0.8"}, {123456789012, "0.0E+00", "123456789012"},
		{moment, "mmm yy", "2025-03-10 14:07:09"}, {45726, "[$-407]d. mmmm", "2025-03-10"}, {0.5, "h AM/PM", "12:00:00"}, {1.5, "[h]:mm", "36:00:00"}, {"Bo", `"Mr "@`, "Bo"},
	} {
		book, data := excelize.NewFile(), new(strings.Builder)
		style, err := book.NewStyle(&excelize.Style{CustomNumFmt: &c.format})
		if err := errors.Join(err, book.SetSheetRow("Sheet1", "A1", &[]any{"text", "label"}), book.SetSheetRow("Sheet1", "A3", &[]any{"a", c.value}),
			book.SetCellStyle("Sheet1", "B3", "B3", style), book.Write(data)); err != nil {
			t.Fatal(err)
		}
		if rows, err := readAll("a.xlsx", data.String(), Options{}); err != nil || rows[1][1] != c.want {
			t.Errorf("%v as %s: got %q, %v", c.value, c.format, rows, err)
		}
	}
}

func TestParquetValuesAreWhole(t *testing.T) {
	for name, want := range map[string]string{
		"int96": "where is my card 0¦2024-03-05 14:07:09.123456",
		"types": `where is my card 0¦2024-03-05 14:07:09.123456¦9999-12-31¦1234.56¦9223372036854775813¦4000000000¦0.1¦¦["2024-03-05"]¦14:07:09¦2024-03-05 14:07:09.123456`,
	} {
		data, err := os.ReadFile("testdata/" + name + ".parquet")
		rows, readErr := readAll(name, string(data), Options{})
		if err := errors.Join(err, readErr); err != nil {
			t.Fatal(err)
		}
		if got := joined(rows[1:2]); got != want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

// A patch must leave every other cell as it was read.
func FuzzPatch(f *testing.F) {
	for name, text := range patchable {
		f.Add(text, strings.Contains(name, "json"))
	}
	f.Fuzz(func(t *testing.T, data string, isJSON bool) {
		name := map[bool]string{false: "a.csv", true: "a.json"}[isJSON]
		before, err := readAll(name, data, Options{})
		if err != nil || joined(before[:1]) != "text¦label" {
			t.Skip("not such a table")
		}
		got, err := patched(t, name, data, "neu")
		if err != nil {
			t.Skip("not in place")
		}
		after, err := readAll(name, got, Options{})
		same := strings.NewReplacer("old", "neu", "7", "neu")
		if err != nil || same.Replace(joined(after)) != same.Replace(joined(before)) {
			t.Fatalf("wrote %q, and read %q, %v", got, after, err)
		}
	})
}
