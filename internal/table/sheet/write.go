package sheet

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// A Writer writes a table under a temporary name, and gives it its own only once it is whole.
type Writer struct {
	path    string
	file    *os.File
	buffer  *bufio.Writer
	encoder encoder
	rows    int
	ended   bool
}

// CheckOutput reports, before any work is paid for, why a table could not be
// written to path. The table must not replace any of the files in keep.
func CheckOutput(path string, keep ...string) error {
	w, err := Create(path, nil, keep...)
	if err == nil {
		w.Discard()
	}
	return err
}

// Create starts a table in the format that the extension of path names. It
// refuses to replace any of the files in keep. Defer [Writer.Discard].
func Create(path string, header []string, keep ...string) (*Writer, error) {
	return new(Table).CreateLike(path, header, keep...)
}

// CreateLike is [Create] for a table made from t. If t was not plain UTF-8 it
// came from Excel, which needs a byte order mark to read a delimited file's accents.
func (t *Table) CreateLike(path string, header []string, keep ...string) (*Writer, error) {
	newEncoder, ok := encoders[extension(path)]
	if !ok {
		return nil, Errorf("cannot tell which format to write %s in: end its name with .csv, .tsv, .jsonl, .json or .xlsx", path)
	}
	w, err := createPartial(path, keep)
	if err != nil {
		return nil, err
	}
	if t.fromExcel && strings.HasSuffix(extension(path), "sv") {
		_, _ = w.buffer.WriteString("\ufeff") // the buffer keeps an error for Flush
	}
	w.encoder = newEncoder(w.buffer)
	names := make([]any, len(header))
	for i, name := range header {
		names[i] = name
	}
	if err := w.Write(names...); err != nil {
		w.Discard()
		return nil, err
	}
	return w, nil
}

// createPartial opens the file that becomes path once it is whole.
func createPartial(path string, keep []string) (*Writer, error) {
	mode := os.FileMode(0o600)
	if old, err := os.Stat(path); err == nil {
		if !old.Mode().IsRegular() {
			return nil, Errorf("%s is not a plain file: give --out another name", path)
		}
		for _, name := range keep {
			if kept, err := os.Stat(name); err == nil && os.SameFile(old, kept) {
				return nil, Errorf("writing %s would overwrite the input %s: give --out another name", path, name)
			}
		}
		mode = old.Mode().Perm()
	}
	partial := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+"."+rand.Text()[:8]+".partial")
	file, err := os.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, Errorf("cannot write %s (%w): give --out a file in a folder that you can write to", path, errors.Unwrap(err))
	}
	return &Writer{path: path, file: file, buffer: bufio.NewWriter(file), encoder: encoder{end: func(bool) error { return nil }}}, nil
}

// Write adds a row with a cell for each column. A cell is a string, a number, a
// bool, a json.RawMessage, or nil for nothing.
func (w *Writer) Write(cells ...any) error {
	w.rows++
	return w.failed(w.encoder.row(w.rows-1, cells))
}

// Copy adds a record of the table that the writer is like, as width cells, and then more.
func (w *Writer) Copy(rec Record, width int, more ...any) error {
	edits := make(map[int]any, len(more))
	for i, cell := range more {
		edits[width+i] = cell
	}
	return w.Edit(rec, width+len(more), edits)
}

// Edit adds a record of the table that the writer is like, as width cells, with those of some columns replaced.
func (w *Writer) Edit(rec Record, width int, edits map[int]any) error {
	cells := rec.Values(width)
	if extension(w.path) == ".xlsx" { // from one workbook to another, numbers and dates stay what they are
		for column, v := range rec.stored {
			cells[column] = v
		}
	}
	for column, cell := range edits {
		cells[column] = cell
	}
	return w.Write(cells...)
}

// Commit completes the table and gives it its name.
func (w *Writer) Commit() error {
	defer w.Discard()
	err := errors.Join(w.encoder.end(true), w.buffer.Flush(), w.file.Sync(), w.file.Close())
	if w.ended = true; err == nil {
		err = os.Rename(w.file.Name(), w.path)
	}
	return w.failed(err)
}

// Discard removes what was written, unless it was committed.
func (w *Writer) Discard() {
	if !w.ended {
		_, w.ended = w.encoder.end(false), true
	}
	_ = w.file.Close()
	_ = os.Remove(w.file.Name())
}

func (w *Writer) failed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write %s: %w", w.path, err)
}

// Unique returns names with a number added to each that an earlier one has in
// any letter case. An empty name becomes that of its column's number.
func Unique(names []string) []string {
	unique, taken := make([]string, len(names)), map[string]bool{}
	for i, name := range names {
		if blank(name) {
			name = fmt.Sprintf("column_%d", i+1)
		}
		unique[i] = name
		for n := 2; taken[strings.ToLower(unique[i])]; n++ {
			unique[i] = fmt.Sprintf("%s_%d", name, n)
		}
		taken[strings.ToLower(unique[i])] = true
	}
	return unique
}
