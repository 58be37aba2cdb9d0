package sheet

import (
	"bufio"
	"strings"

	"github.com/prompttune/prompttune/internal/text/pyliteral"
	"github.com/prompttune/prompttune/internal/text/textfile"
)

// A dialect says how lines divide into cells.
type dialect struct {
	sep   string // empty for one column
	plain bool   // quotes are text
}

// A parser reads delimited text. Each of its ways to read a cell is there for a kind
// of file that encoding/csv misreads or refuses: TestWhereEncodingCSVFails lists them.
type parser struct {
	dialect
	table   *Table
	scanner *bufio.Scanner
	ahead   []string // the lines read from the current record's start on
	used    int      // how many of them the record has taken
	line    int      // the number of ahead[0]
	offset  int      // of ahead[0] in the text
	starts  []int    // of the last record's cells after the first, in its own text
	stray   bool
}

func (t *Table) delimited(text textfile.File, d dialect) Records {
	return func(yield func(Record, error) bool) {
		p := &parser{dialect: d, table: t, scanner: newLineScanner(text.Reader()), line: 1}
		for {
			line, ok := p.peek(0)
			if !ok {
				break
			}
			if rec, err := p.record(line); !yield(rec, err) || err != nil {
				return
			}
		}
		if err := p.scanner.Err(); err != nil {
			yield(Record{}, t.scanError(p.line, err))
		}
	}
}

// peek returns the ith line of the current record, with its end.
func (p *parser) peek(i int) (string, bool) {
	for len(p.ahead) <= i {
		if !p.scanner.Scan() {
			return "", false
		}
		p.ahead = append(p.ahead, p.scanner.Text())
	}
	return p.ahead[i], true
}

func (p *parser) record(rest string) (Record, error) {
	if len(rest) > MaxRowSize {
		return Record{}, p.table.tooLong(p.line)
	}
	rec := Record{Line: p.line, Cells: make([]string, 0, max(len(p.table.Header), 1))}
	p.used, p.stray, p.starts = 1, false, p.starts[:0]
	taken, counted := 0, 0                                             // the length of the record's lines, and their number
	rest = strings.TrimLeft(rest, "\ufeff\x1a")                        // joined files keep their marks, and DOS ends a file with ^Z
	for size, more := 0, true; more && len(rec.Cells) <= MaxColumns; { // the table refuses a wider record
		cell, after, err := p.cell(rest)
		if err != nil {
			return Record{}, err
		}
		rec.Cells = append(rec.Cells, unescapeFormula(cell))
		if size += len(cell); size > MaxRowSize {
			return Record{}, p.table.tooLong(p.line)
		}
		more = p.sep != "" && strings.HasPrefix(after, p.sep)
		for rest = strings.TrimPrefix(after, p.sep); counted < p.used; counted++ {
			taken += len(p.ahead[counted])
		}
		if more {
			p.starts = append(p.starts, taken-len(rest))
		}
	}
	rec.StrayQuote, rec.raw, rec.offset = p.stray, strings.Join(p.ahead[:p.used], ""), p.offset
	p.line, p.offset = p.line+p.used, p.offset+taken
	if p.used == len(p.ahead) {
		p.ahead = p.ahead[:0]
	} else {
		p.ahead = p.ahead[p.used:]
	}
	return rec, nil
}

// cell reads the cell that s starts with. What follows it starts with a separator or ends the line.
func (p *parser) cell(s string) (cell, after string, err error) {
	start := strings.TrimLeft(s, " ")
	if !p.plain && strings.HasPrefix(start, `"`) {
		if cell, after, ok := p.quoted(start[1:]); ok {
			return cell, after, nil
		}
		p.stray = true
		if cell, after, ok := p.looselyQuoted(start[1:]); ok {
			return cell, after, nil
		}
		if !strings.Contains(start[1:], `"`) {
			return "", "", p.unclosed()
		}
	}
	if n := pyliteral.Len(start); n > 0 { // JSON that was pasted in without quotes
		if after, ok := p.boundary(start[n:]); ok {
			return start[:n], after, nil
		}
	}
	if i := strings.Index(s, p.sep); p.sep != "" && i >= 0 {
		return s[:i], s[i:], nil
	}
	return strings.TrimRight(s, "\r\n"), "", nil
}

func (p *parser) unclosed() error {
	line, size := p.line+p.used-1, 0
	for _, text := range p.ahead {
		size += len(text)
	}
	if size > MaxCellSize {
		return p.table.Errorf(line, "a quote opens a cell that is not closed within the limit of %d MiB: close the quote, or shorten the cell", MaxCellSize>>20)
	}
	return p.table.Errorf(line, "a quote opens a cell and is never closed: close it or remove it, or pass --quotes plain if quotes are ordinary text in this file")
}

// boundary reports whether a cell may end before s, and skips the spaces there.
func (p *parser) boundary(s string) (after string, ok bool) {
	after = strings.TrimLeft(s, " ")
	return after, blank(after) || p.sep != "" && strings.HasPrefix(after, p.sep)
}

// quoted reads a well-formed cell, over as many lines as it takes, from after its opening quote.
func (p *parser) quoted(s string) (cell, after string, ok bool) {
	var b strings.Builder
	for used := p.used; b.Len() <= MaxCellSize; {
		before, rest, found := strings.Cut(s, `"`)
		b.WriteString(before)
		switch {
		case !found:
			if s, ok = p.peek(used); !ok {
				return "", "", false
			}
			used++
		case strings.HasPrefix(rest, `"`):
			b.WriteByte('"')
			s = rest[1:]
		default:
			if after, ok = p.boundary(rest); ok {
				p.used = used
			}
			return b.String(), after, ok
		}
	}
	return "", "", false
}

// looselyQuoted reads, within one line, a quoted cell whose inner quotes are
// not doubled: "He said "no", twice" or "He said \"no\"". It declines a text that
// only starts with a quotation: "No" he said.
func (p *parser) looselyQuoted(s string) (cell, after string, ok bool) {
	inner := 0
	for i := range len(s) {
		if s[i] != '"' || i > 0 && s[i-1] == '\\' {
			continue
		}
		if after, ok = p.boundary(s[i+1:]); ok && inner%2 == 0 {
			return strings.ReplaceAll(s[:i], `\"`, `"`), after, true
		}
		if opens := i == 0 || strings.IndexByte(" ([{:=", s[i-1]) >= 0; inner == 0 && !opens {
			break
		}
		inner++
	}
	return "", "", false
}
