package sheet

import (
	"cmp"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/prompttune/prompttune/internal/text/textfile"
)

// separators lists the usual ones, those that prose holds least often first.
var separators = []string{"\t", "|", ";", ","}

var separatorNames = map[string]string{"\t": "tab", "|": "pipe", ";": "semicolon", ",": "comma", "": "none"}

func (t *Table) openDelimited(text textfile.File, opts Options) error {
	if opts.Quotes != "" && opts.Quotes != "csv" && opts.Quotes != "plain" {
		return Errorf("--quotes is csv or plain, not %q", opts.Quotes)
	}
	d := dialect{plain: opts.Quotes == "plain"}
	declared := declaredSeparator(text)
	var err error
	if named := cmp.Or(opts.Separator, declared); named == "" {
		d.sep = t.guessSeparator(text, opts)
	} else if d.sep, err = parseSeparator(named); err != nil {
		return err
	}
	if opts.Quotes == "" && (d.sep == "\t" || d.sep == "" && extension(t.Name) != ".csv") {
		d.plain = t.quotesAreText(text, d.sep)
	}
	t.Separator, t.raw, t.patch = d.sep, t.delimited(text, d), t.patchDelimited(text, d)
	if d.sep == "\t" {
		t.usualExtension = ".tsv"
	} else if d.sep != "" {
		t.usualExtension = ".csv"
	}
	t.Format = cmp.Or(separatorNames[d.sep], d.sep) + "-separated, " + text.Encoding
	if d.sep == "" {
		t.Format = "one column, " + text.Encoding
	}
	if d.plain {
		t.Format += ", quotes as plain text"
	}
	if declared != "" {
		t.headerLine = 1
	}
	return t.findHeader(opts)
}

// declaredSeparator reads the first line with which some programs tell Excel the separator.
func declaredSeparator(text textfile.File) string {
	start, _ := io.ReadAll(io.LimitReader(text.Reader(), 16)) // countLines has read it without error
	line, _, _ := strings.Cut(strings.ReplaceAll(string(start), "\r", "\n"), "\n")
	if sep, ok := strings.CutPrefix(strings.ToLower(strings.Trim(line, `"`)), "sep="); ok && sep != "" {
		return sep[:1]
	}
	return ""
}

func parseSeparator(name string) (string, error) {
	for sep, known := range separatorNames {
		if strings.EqualFold(name, known) || name == `\t` && sep == "\t" {
			return sep, nil
		}
	}
	if utf8.RuneCountInString(name) != 1 || strings.ContainsAny(name, "\" \r\n") {
		return "", Errorf("--separator is one character, tab, or none for a single column, not %q", name)
	}
	return name, nil
}

// guessSeparator returns the separator that gives a header, or else the most even rows.
func (t *Table) guessSeparator(text textfile.File, opts Options) string {
	best, bestScore := "", 0.5
	if t.startsWithLoneName(text, opts) {
		bestScore = 1.5 // only a header further down outweighs it
	}
	for _, sep := range separators {
		head, err := take(t.delimited(text, dialect{sep, opts.Quotes == "plain"}), 200)
		if err != nil {
			head, _ = take(t.delimited(text, dialect{sep, true}), 200) // what is wrong shows once the separator is known
		}
		if score := separatorScore(head, opts.Known); score > bestScore {
			best, bestScore = sep, score
		}
	}
	return best
}

func (t *Table) startsWithLoneName(text textfile.File, opts Options) bool {
	head, _ := take(t.delimited(text, dialect{}), 2)
	isTitle := len(head) == 2 && head[1].Line > head[0].Line+1
	return len(head) > 0 && !isTitle && opts.Known(head[0].Cells[0]) && !strings.ContainsAny(head[0].Cells[0], strings.Join(separators, ""))
}

// separatorScore is the share of records that are split into the commonest
// number of cells, plus one for each of up to two known names in a header.
func separatorScore(head []Record, known func(string) bool) float64 {
	var names, prose float64
	widths := map[int]int{}
	for i, rec := range head {
		if len(rec.Cells) < 2 {
			continue
		}
		widths[len(rec.Cells)]++
		if i < titleLines && nameLike(rec.Cells) {
			names = max(names, float64(min(countKnown(rec.Cells, known), 2)))
		}
		// A comma in a sentence has a space after it, and the sentence goes on.
		if !slices.ContainsFunc(rec.Cells[1:], func(cell string) bool { return !strings.HasPrefix(cell, " ") }) &&
			len(strings.Fields(rec.Cells[len(rec.Cells)-1])) > 2 || rec.StrayQuote {
			prose++
		}
	}
	even := 0
	for _, count := range widths {
		even = max(even, count)
	}
	return names + (float64(even)-prose/2)/float64(max(len(head), 1))
}

// quotesAreText reports whether a file was written by joining texts, with no
// regard for quotes in them. Spreadsheets quote their tab-separated files; most programs do not.
func (t *Table) quotesAreText(text textfile.File, sep string) bool {
	var broken, bare, escaped, spansLines, uneven bool
	cells, last := 0, 0
	for rec, err := range t.delimited(text, dialect{sep, true}) {
		if err != nil || len(rec.Cells) == 1 && blank(rec.Cells[0]) {
			continue
		}
		cells = cmp.Or(cells, len(rec.Cells))
		uneven = uneven || len(rec.Cells) != cells
		for _, cell := range rec.Cells {
			escaped = escaped || len(cell) > 2 && cell[0] == '"' && strings.Contains(cell[1:len(cell)-1], `""`)
			bare = bare || strings.Contains(cell, `"`) && cell[0] != '"' && !strings.HasSuffix(cell, `"`) && !strings.Contains(cell, `""`)
		}
	}
	for rec, err := range t.delimited(text, dialect{sep: sep}) {
		broken = broken || err != nil || rec.StrayQuote
		spansLines = spansLines || rec.Line > last+1
		last = rec.Line
	}
	// If each line is a whole row, a cell over several lines has swallowed rows.
	return !escaped && (broken || !uneven && (bare || sep != "" && (spansLines || last < t.Lines)))
}
