package sheet

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/prompttune/prompttune/internal/text/value"
)

// openParquet reads a Parquet file as if it were JSON Lines, so its first row is line 1.
func (t *Table) openParquet(src *io.SectionReader) error {
	var file *parquet.File
	if err := t.guardParquet(func() (err error) {
		file, err = parquet.OpenFile(src, src.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
		return err
	}); err != nil {
		return err
	}
	t.Format, t.Metadata, t.Size, t.Lines = "Parquet", map[string]string{}, 0, int(file.NumRows())
	for _, group := range file.Metadata().RowGroups {
		for _, column := range group.Columns {
			t.Size += int(min(max(column.MetaData.TotalUncompressedSize, 0), MaxUnpacked+1))
			if column.MetaData.TotalUncompressedSize/MaxCellSize > column.MetaData.NumValues {
				return t.cellTooLarge(column.MetaData.PathInSchema)
			}
		}
	}
	if t.Size > MaxUnpacked || t.Lines > MaxLines || t.Lines < 0 {
		return Errorf("%s unpacks to more than the limit of %d MiB or %d million rows: use a sample of it", t.Name, MaxUnpacked>>20, MaxLines/1_000_000)
	}
	for _, pair := range file.Metadata().KeyValueMetadata {
		t.Metadata[pair.Key] = pair.Value
	}
	for _, field := range file.Schema().Fields() {
		t.Header = append(t.Header, field.Name())
	}
	t.raw = func(yield func(Record, error) bool) {
		var reader *parquet.GenericReader[any]
		rows := make([]parquet.Row, 1)
		for line := 1; line <= t.Lines; line++ {
			rec := Record{Line: line, Cells: make([]string, len(t.Header)), JSON: make([]bool, len(t.Header))}
			err := t.guardParquet(func() error {
				if reader == nil {
					reader = parquet.NewGenericReader[any](file)
				}
				if n, err := reader.ReadRows(rows); n == 0 {
					return cmp.Or(err, io.ErrUnexpectedEOF)
				}
				var columns [][]parquet.Value
				rows[0].Range(func(_ int, values []parquet.Value) bool { columns = append(columns, values); return true })
				for i, v := range parquetFields(file.Schema().Fields(), columns, levels{}) {
					if text, ok := v.(string); ok {
						rec.Cells[i] = text
					} else {
						rec.Cells[i], rec.JSON[i] = CellOf(json.RawMessage(value.JSON(v)))
					}
				}
				return nil
			})
			if !yield(rec, err) || err != nil {
				return
			}
		}
	}
	return t.guardParquet(func() error { return t.measureParquet(file) })
}

// guardParquet blames the file for what goes wrong in the library, which panics on some damaged files.
func (t *Table) guardParquet(read func() error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("%v", r)
		}
		if err != nil && !errors.Is(err, ErrData) {
			err = Errorf("%s is a damaged Parquet file (%w): save it again, or as JSON Lines", t.Name, err)
		}
	}()
	return read()
}

// measureParquet sets the table's size to that of its values. A file stores a value that repeats only
// once, so its own figures say little, and reading it row by row would be too late.
func (t *Table) measureParquet(file *parquet.File) (err error) {
	t.Size = 0
	values := make([]parquet.Value, 1024)
	for _, group := range file.RowGroups() {
		for _, column := range group.ColumnChunks() {
			reader, cell := parquet.NewColumnChunkValueReader(column), 0
			for err = nil; err == nil && t.Size <= MaxUnpacked && cell <= MaxCellSize; {
				var n int
				n, err = reader.ReadValues(values)
				for _, v := range values[:n] {
					size := 1
					if v.Kind() == parquet.ByteArray || v.Kind() == parquet.FixedLenByteArray {
						size += len(v.ByteArray())
					}
					if v.RepetitionLevel() == 0 && cell <= MaxCellSize {
						cell = -1
					}
					t.Size, cell = t.Size+size, cell+size
				}
			}
			switch _ = reader.Close(); { // it has only read
			case t.Size > MaxUnpacked:
				return t.unpacksTooFar()
			case cell > MaxCellSize:
				return t.cellTooLarge(file.Schema().Columns()[column.Column()])
			case !errors.Is(err, io.EOF):
				return err
			}
		}
	}
	return nil
}

func (t *Table) cellTooLarge(column []string) error {
	return Errorf("%s has a cell larger than the limit of %d MiB in %q: shorten it or remove the row", t.Name, MaxCellSize>>20, strings.Join(column, "."))
}
