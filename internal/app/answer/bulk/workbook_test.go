package bulk

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prompttune/prompttune/prompt"
	"github.com/xuri/excelize/v2"
)

func TestAWorkbooksNumbersAndDatesAreKept(t *testing.T) {
	for _, date1904 := range []bool{false, true} {
		in := excelize.NewFile()
		_, err := in.NewSheet("Rows")
		rounded, styleErr := in.NewStyle(&excelize.Style{CustomNumFmt: new("0.0")})
		err = errors.Join(err, styleErr, in.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &date1904}),
			in.SetSheetRow("Rows", "A1", &[]any{"text", "share", "day", "code", "done"}),
			in.SetSheetRow("Rows", "A3", &[]any{"hello", 0.123456, time.Date(2024, 3, 9, 0, 0, 0, 0, time.UTC), "007", true}),
			in.SetCellStyle("Rows", "B3", "B3", rounded))
		data, writeErr := in.WriteToBuffer()
		if err := errors.Join(err, writeErr); err != nil {
			t.Fatal(err)
		}
		written, _, err := label(t, data.String(), filepath.Join(t.TempDir(), "out.xlsx"), prompt.Prompt{Text: "Say it."}, 1, Settings{})
		if err != nil {
			t.Fatal(err)
		}
		out, err := excelize.OpenReader(strings.NewReader(written))
		if err != nil {
			t.Fatal(err)
		}
		for _, raw := range []bool{false, true} {
			want, _ := in.GetRows("Rows", excelize.Options{RawCellValue: raw})
			if got, _ := out.GetRows("Sheet1", excelize.Options{RawCellValue: raw}); !slices.Equal(got[1][:5], want[2]) {
				t.Errorf("1904 %v, raw %v: got %q, want %q", date1904, raw, got[1], want[2])
			}
		}
	}
}
