package sheet

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// readAll returns a file's header and then its rows.
func readAll(name, data string, opts Options) ([][]string, error) {
	opts.Known = func(cell string) bool {
		return slices.Contains([]string{"text", "label"}, strings.ToLower(strings.TrimSpace(cell)))
	}
	table, err := Read(io.NewSectionReader(strings.NewReader(data), 0, int64(len(data))), name, opts)
	if err != nil {
		return nil, err
	}
	rows := [][]string{table.Header}
	for rec, err := range table.Records() {
		if err != nil {
			return nil, err
		}
		rows = append(rows, rec.Cells)
	}
	return rows, nil
}

func joined(rows [][]string) string {
	var lines []string
	for _, row := range rows {
		lines = append(lines, strings.Join(row, "¦"))
	}
	return strings.Join(lines, " / ")
}

func encoded(enc encoding.Encoding, text string) string {
	data, _ := enc.NewEncoder().String(text)
	return data
}

func TestRead(t *testing.T) {
	const plain, want = "text,label\ncafé au lait,x\nb,y\n", "text¦label / café au lait¦x / b¦y"
	for name, c := range map[string]struct {
		data string
		opts Options
		want string
	}{
		"pipes":             {data: strings.ReplaceAll(plain, ",", "|")},
		"mixed line ends":   {data: "text,label\r\ncafé au lait,x\rb,y\n\x1a"},
		"doubled CR":        {data: strings.ReplaceAll(plain, "\n", "\r\r\n")},
		"joined files":      {data: "\ufefftext,label\ncafé au lait,x\n\ufeff\"Text\",\"Label\"\nb,y"},
		"titles":            {data: "Tickets, March\nExported,2024-01-01\n# note\n" + plain},
		"trailing commas":   {data: "text,label\ncafé au lait,x,,\nb,y,"},
		"code fence":        {data: "```csv\n" + plain + "```\n"},
		"UTF-16 BE":         {data: encoded(unicode.UTF16(unicode.BigEndian, unicode.UseBOM), plain)},
		"UTF-16 unmarked":   {data: encoded(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), plain), opts: Options{Encoding: "utf-16le"}},
		"garbled 1252":      {data: "text,label\nwin \xe5\xa3900 \x89\xdb\xf7now\x89\xdb\xaa,x\n\xc2\xa35,y", want: "text¦label / win å£900 ‰Û÷now‰Ûª¦x / Â£5¦y"},
		"Shift JIS":         {data: encoded(japanese.ShiftJIS, "text,label\n請求書,x"), opts: Options{Encoding: "shift_jis"}, want: "text¦label / 請求書¦x"},
		"UTF-32":            {data: encoded(utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), plain), opts: Options{Encoding: "UTF-32"}},
		"named encoding":    {data: encoded(charmap.Windows1250, "text,label\nłódź,x"), opts: Options{Encoding: "windows-1250"}, want: "text¦label / łódź¦x"},
		"Mac Roman":         {data: encoded(charmap.Macintosh, plain), opts: Options{Encoding: "macintosh"}},
		"row numbers":       {data: "text\tlabel\n1\ta\tx\n2\tb\ty", want: "¦text¦label / 1¦a¦x / 2¦b¦y"},
		"unnamed last":      {data: "text,label\na,x,p\nb,y,q", want: "text¦label¦ / a¦x¦p / b¦y¦q"},
		"title like a name": {data: "Text\n\nWhat;Team\nit broke;x\nit died;x", want: "What¦Team / it broke¦x / it died¦x"},
		"padded title":      {data: "Text,\n,\nWhat,Team\nit broke,x\nit died,x", want: "What¦Team / it broke¦x / it died¦x"},
		"lone first label":  {data: "I was charged twice this month,y\nit broke,x\nit died,x", want: "¦ / I was charged twice this month¦y / it broke¦x / it died¦x"},
		"named separator":   {data: strings.ReplaceAll(plain, ",", "^"), opts: Options{Separator: "^"}},
		"lines.jsonl":       {data: "// export\n{\"text\":\"caf\\u00e9 au lait\",\"label\":\"x\"}\r\n\r\n{\"label\":\"y\",\"text\":\"b\"}"},
		"array.jsonl":       {data: `[{"text":"café au lait","label":"x"},{"text":"b","label":"y"},]`},
		"wrapped":           {data: `{"version":1,"data":[{"text":"café au lait","label":"x"},{"text":"b","label":"y"}]}`},
		"pandas columns":    {data: `{"text":{"0":"café au lait","1":"b"},"label":{"0":"x","1":"y"}}`},
		"pandas split":      {data: `{"columns":["text","label"],"index":[0,1],"data":[["café au lait","x"],["b","y"]]}`},
		"lists.jsonl":       {data: "[\"text\",\"label\"]\n[\"café au lait\",\"x\"]\n[\"b\",\"y\"]"},
		"dicts.jsonl":       {data: "{'text': 'café au lait', 'label': 'x'}\n{'text': 'b', 'label': 'y'}"},
		"JSON types":        {data: `{"text":7.50,"label":true}{"text":NaN,"label":[1, 2],"late":"x"}`, want: "text¦label¦late / 7.50¦true¦ / ¦[1,2]¦x"},
		"one object":        {data: `{"text":"a","label":"x"}`, want: "text¦label / a¦x"},
		"spaced":            {data: "id, text, label\n1, \"a, b\", x\n2, c, y", want: "id¦ text¦ label / 1¦a, b¦x / 2¦c¦y"},
		"commas in TSV":     {data: "a, b\tx\nc, d\ty\ne, f\tx", want: "¦ / a, b¦x / c, d¦y / e, f¦x"},
		"commas and semis":  {data: "a, b c d;x\nc, d e f;y\ne, f g h;x", want: "¦ / a, b c d¦x / c, d e f¦y / e, f g h¦x"},
		"plain lines":       {data: "Well, it broke again\n\"Pay me, he said to me\nSo, that is that", want: " / Well, it broke again / \"Pay me, he said to me / So, that is that"},
		"one named column":  {data: "Complaint\nit broke again today\npay me back now", want: "Complaint / it broke again today / pay me back now"},
		"unknown header":    {data: "Report, March\n\nWhat,Team\nit broke,x\nit died,x", want: "What¦Team / it broke¦x / it died¦x"},
		"questions as head": {data: "What did you think of our service today?,Which team should look into this one?\nslow,x\nrude,x", want: "What did you think of our service today?¦Which team should look into this one? / slow¦x / rude¦x"},
		"header line":       {data: "a,b\nc,d\ne,f", opts: Options{HeaderLine: 2}, want: "c¦d / e¦f"},
		"no header":         {data: "a,b\nc,d", opts: Options{NoHeader: true}, want: "¦ / a¦b / c¦d"},
		"inch mark":         {data: "text,label\na 5\" screen,x", want: "text¦label / a 5\" screen¦x"},
		"quotation first":   {data: "text,label\n\"Great\" and \"cheap\",x\n\"a, b\",y", want: "text¦label / \"Great\" and \"cheap\"¦x / a, b¦y"},
		"backslashes":       {data: "text,label\n\"say \\\"no\\\", ok\",x\n\"C:\\dir\\\",y", want: "text¦label / say \"no\", ok¦x / C:\\dir\\¦y"},
		"TSV, plain quotes": {data: "text\tlabel\n\"Open only\tx\n\"Whole\"\ty", want: "text¦label / \"Open only¦x / \"Whole\"¦y"},
		"TSV, quotes pair":  {data: "text\tlabel\n\"Open\tx\nb\ty\nshut\"\tx", want: "text¦label / \"Open¦x / b¦y / shut\"¦x"},
		"TSV from Excel":    {data: "text\tlabel\r\n\"say \"\"no\"\"\"\tx\r\n\"two\nlines\"\ty", want: "text¦label / say \"no\"¦x / two\nlines¦y"},
		"TSV, all quoted":   {data: "\"text\"\t\"label\"\n\n\"a\"\t\"x\"\n\n", want: "text¦label / a¦x"},
		"TSV, many lines":   {data: "text\tlabel\n\"two\nlines\"\tx\na 5\" screen\ty", want: "text¦label / two\nlines¦x / a 5\" screen¦y"},
	} {
		if c.want == "" {
			c.want = want
		}
		if rows, err := readAll(name, c.data, c.opts); err != nil || joined(rows) != c.want {
			t.Errorf("%s: got %q, %v\nwant %q", name, joined(rows), err, c.want)
		}
	}
}

func TestReadRefuses(t *testing.T) {
	for data, want := range map[string]string{
		"\ufefftext,label\ncafé,x\nna\xefve,y":                        "line 3: the text is not UTF-8",
		"text\n" + strings.Repeat("\xf1\xf7\xb8\xf2\n", 3):            "line 2: the file is not UTF-8, and as Windows-1252",
		"text\nna\xefve caf\xe9 d\xe9j\xe0\ncafé":                     "line 2: the text is not UTF-8",
		"text,label\n\"a\r\nb\",x\r\"He said \"no\", twice\",x":       "line 4: a quoted cell has a quote inside it: write that quote twice",
		"text,label\n\n\"two\nlines\",a 5\" screen":                   "line 3: a quote opens a cell and is never closed, or another quote in the row is out of place",
		"t\x00e\x00x\x00t\x00":                                        "--encoding utf-16le",
		"text,label\na,x\n\"b,y\n\"c, d\",x":                          "line 3: a quote opens a cell and is never closed",
		"{\"text\":\"a\"}\n{\"text\":\"b}\n{\"text\":\"c\"}":          "line 2: the JSON that starts here lacks",
		"{\"text\":\"a\"}\n{\"text\":\"b\" \"x\":1}":                  "line 2: the JSON that starts here is not valid",
		"{\"text\":\"a\"}\n7\n":                                       "line 2: this is not a JSON object",
		"[{\"text\":\"a\"},\n{\"text\":\"b\"}":                        "never closed",
		`{"train":[{"text":"a"}],"test":[{"text":"b"}]}`:              "several lists",
		"\xd0\xcf\x11\xe0rest":                                        "old or password-protected Excel",
		"<!DOCTYPE html><html>":                                       "a web page",
		"PK\x03\x04cut":                                               "damaged workbook",
		"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00\x01\x00\x00\x00": "binary data",
	} {
		if _, err := readAll("data", data, Options{}); !errors.Is(err, ErrData) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", data, err, want)
		}
	}
}

func TestWorkbook(t *testing.T) {
	book := excelize.NewFile()
	_, err := book.NewSheet("March")
	buffer := new(strings.Builder)
	if err = errors.Join(err,
		book.SetSheetRow("Sheet1", "A1", &[]any{"How to fill this in", "Who"}), book.SetSheetRow("Sheet1", "A2", &[]any{"With care", "all"}),
		book.SetSheetRow("March", "A1", &[]any{"Tickets"}), book.SetSheetRow("March", "B3", &[]any{"Text", "Label"}),
		book.SetSheetRow("March", "B4", &[]any{"two\nlines", true}), book.SetSheetRow("March", "B6", &[]any{"007", 7, "a note"}),
		book.Write(buffer),
	); err != nil {
		t.Fatal(err)
	}
	for sheet, want := range map[string]string{"": "¦Text¦Label¦ / ¦two\nlines¦TRUE¦ / ¦007¦7¦a note", "sheet1": "How to fill this in¦Who / With care¦all"} {
		opts := Options{Sheet: sheet}
		if sheet != "" {
			opts.HeaderLine = 1
		}
		if rows, err := readAll("data", buffer.String(), opts); err != nil || joined(rows) != want {
			t.Errorf("sheet %q: got %q, %v", sheet, joined(rows), err)
		}
	}
	if _, err := readAll("data", buffer.String(), Options{Sheet: "May"}); err == nil || !strings.Contains(err.Error(), `"March"`) {
		t.Errorf("a missing sheet: got %v", err)
	}
}

func TestCSVSpectrum(t *testing.T) {
	const folder = "../../../../shared/csv-spectrum"
	paths, _ := filepath.Glob(folder + "/csvs/*.csv")
	if len(paths) == 0 {
		t.Skip("csv-spectrum is not in", folder)
	}
	for _, path := range paths {
		data, readErr := os.ReadFile(path)
		wantJSON, wantErr := os.ReadFile(folder + "/json/" + strings.TrimSuffix(filepath.Base(path), "csv") + "json")
		rows, err := readAll(path, string(data), Options{})
		var got, want []map[string]string
		if err := errors.Join(readErr, wantErr, err, json.Unmarshal(wantJSON, &want)); err != nil {
			t.Fatal(err)
		}
		for i, row := range rows[1:] {
			got = append(got, map[string]string{})
			for j, cell := range row {
				got[i][rows[0][j]] = cell
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", path, diff)
		}
	}
}

func TestAnUndeclaredEncodingIsShown(t *testing.T) {
	data := encoded(charmap.Windows1251, "text,label\nok,x\nмой счёт,y")
	table, err := Read(io.NewSectionReader(strings.NewReader(data), 0, int64(len(data))), "data", Options{HeaderLine: 1})
	if err != nil || len(table.Warnings) != 1 || !strings.Contains(table.Warnings[0], `line 3 has "ìîé"; if that is wrong, name the encoding with --encoding`) {
		t.Errorf("got %+v, %v", table, err)
	}
}

// If encoding/csv comes to read one of these files, our code for it can go.
func TestWhereEncodingCSVFails(t *testing.T) {
	for why, c := range map[string]struct{ data, want string }{
		"CRLF in a quoted cell":  {"\"a\r\nb\",x\n", "a\r\nb¦x"},
		"lines that end in CR":   {"a,x\rb,y\r", "a¦x / b¦y"},
		"a space after a quote":  {"\"a, b\" ,x\nc,y\n", "a, b¦x / c¦y"},
		"a quotation that leads": {"\"No\" he said,x\nb,y\n", "\"No\" he said¦x / b¦y"},
		"quotes after backslash": {"\"say \\\"no\\\" now\",x\n", "say \"no\" now¦x"},
		"JSON without quotes":    {"a,{\"p\":1,\"q\":2}\n", "a¦{\"p\":1,\"q\":2}"},
	} {
		data, want := "text,label\n"+c.data, "text¦label / "+c.want
		if rows, err := readAll("data.csv", data, Options{}); err != nil || joined(rows) != want {
			t.Errorf("%s: got %q, %v", why, joined(rows), err)
		}
		for _, lazy := range []bool{false, true} {
			r := csv.NewReader(strings.NewReader(data))
			r.LazyQuotes, r.FieldsPerRecord = lazy, -1
			if rows, err := r.ReadAll(); err == nil && joined(rows) == want {
				t.Errorf("%s: encoding/csv reads it with LazyQuotes %v", why, lazy)
			}
		}
	}
}
