//go:build !race

package sheet

import (
	"archive/zip"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

const memoryCap = 256 << 20

// TestLimits reads files that are past a limit, in a process that dies if it takes more than memoryCap.
func TestLimits(t *testing.T) {
	if os.Getenv("SHEET_CAPPED") == "" {
		cmd := exec.Command(os.Args[0], "-test.run=^TestLimits$")
		cmd.Env = append(os.Environ(), "SHEET_CAPPED=1", "GOMAXPROCS=2")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%.2000s", err, out)
		}
		return
	}
	if err := syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: memoryCap, Max: memoryCap}); err != nil {
		t.Fatal(err)
	}
	repeat := func(start, piece string, size int) func(*os.File) error {
		return func(f *os.File) error {
			_, err := f.WriteString(start + strings.Repeat(piece, size/len(piece)))
			return err
		}
	}
	for i, c := range []struct {
		fill func(*os.File) error
		want string
	}{
		{func(f *os.File) error { return f.Truncate(MaxFileSize + 1) }, "limit of 1 GiB"},
		{func(f *os.File) error { return errors.Join(repeat("\x89PNG", "x", 0)(f), f.Truncate(MaxFileSize)) }, "binary data"},
		{repeat("text,label\n", "x", 2*MaxCellSize), "line 2: a cell is larger than the limit"},
		{repeat("text,label\n", "x", 3*MaxRowSize), "line 2: the row is larger than the limit"},
		{repeat("text,label\n\"", "a,b\n", 2*MaxCellSize), "line 2: a quote opens a cell that is not closed within the limit"},
		{repeat("text,label", ",c", MaxCellSize), "more columns than the limit"},
		{repeat(`{"text":`, "[", MaxCellSize), "nested deeper than the limit"},
		{repeat(`{"text":"`, "x", 2*MaxRowSize), "not closed within the limit"},
		{repeat("text", "\n", MaxLines+1), "limit of 20 million lines"},
		{hugeCell("xl/sharedStrings.xml", "<sst><si><t>", "x"), "a cell larger than the limit"},
		{hugeCell("xl/worksheets/sheet1.xml", `<row r="2"><c r="B2" t="inlineStr"><is>`, "<r><t>many short runs</t></r>"), "limit of 1 MiB at B2"},
		{copyOf("testdata/repeated.parquet"), "unpacks to more than the limit"},
		{copyOf("testdata/repeated.xlsx"), "unpacks to more than the limit"},
		{hugeWorkbook, "unpacks to more than the limit"},
	} {
		f, err := os.Create(filepath.Join(t.TempDir(), fmt.Sprint(i)))
		if err != nil {
			t.Fatal(err)
		}
		if err := errors.Join(c.fill(f), f.Close()); err != nil {
			t.Fatal(err)
		}
		src, err := Open(f.Name())
		if err != nil {
			t.Fatal(err)
		}
		_, err = Read(src.SectionReader, "data", Options{Known: func(cell string) bool { return cell == "text" || cell == "label" }})
		if !errors.Is(err, ErrData) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %.200v, want %q", err, c.want)
		}
		src.Close()
	}
}

func copyOf(path string) func(*os.File) error {
	return func(f *os.File) error {
		data, readErr := os.ReadFile(path)
		_, err := f.Write(data)
		return errors.Join(readErr, err)
	}
}

// hugeWorkbook writes an archive whose directory declares a part past the limit.
func hugeWorkbook(f *os.File) error {
	archive := zip.NewWriter(f)
	_, err := archive.CreateRaw(&zip.FileHeader{Name: "xl/workbook.xml", Method: zip.Deflate, UncompressedSize64: MaxUnpacked + 1})
	return errors.Join(err, archive.Close())
}

// hugeCell writes a small archive in which one cell unpacks to 64 MiB.
func hugeCell(name, start, piece string) func(*os.File) error {
	return func(f *os.File) error {
		archive := zip.NewWriter(f)
		_, errBook := archive.Create("xl/workbook.xml")
		part, err := archive.Create(name)
		for i := 0; i < 64 && err == nil; i++ {
			_, err = fmt.Fprint(part, start, strings.Repeat(piece, 1<<20/len(piece)))
			start = ""
		}
		return errors.Join(errBook, err, archive.Close())
	}
}
