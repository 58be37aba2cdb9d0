package sheet

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
)

// A number is a workbook's number or date, with what it takes to show it as before.
type number struct {
	value    float64
	style    *numberStyle
	date1904 bool
}

// A numberStyle is a number format, and what it makes of a number.
type numberStyle struct {
	excelize.Style
	date, clock, duration bool
}

var (
	// notTimeCodes matches what a format shows as it stands, and its colours, conditions and languages.
	notTimeCodes = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm`)
	elapsedCode  = regexp.MustCompile(`\[(h+|m+|s+)\]`)
)

func newNumberStyle(id int, custom *string) *numberStyle {
	s := &numberStyle{Style: excelize.Style{NumFmt: id, CustomNumFmt: custom}}
	if custom != nil {
		format := strings.ToLower(*custom)
		codes := notTimeCodes.ReplaceAllString(format, "")
		s.clock, s.duration = strings.ContainsAny(codes, "hs"), elapsedCode.MatchString(format)
		s.date = strings.ContainsAny(codes, "dy") || !s.clock && strings.Contains(codes, "m")
		return s
	}
	within := func(first, last int) bool { return id >= first && id <= last } // the formats that ECMA-376 numbers
	s.clock, s.duration = within(18, 21) || within(32, 33) || within(45, 47), id == 46
	s.date = !s.clock && (within(14, 22) || within(27, 36) || within(50, 58) || within(71, 81))
	return s
}

// String returns the whole value, however little of it the cell shows. A date is year, month and day.
func (n number) String() string {
	seconds := int64(math.Round(n.value * 24 * 60 * 60))
	switch s := n.style; {
	case n.value < 0 || n.value > 3e6 || !s.date && !s.clock && !s.duration: // no date is before 1900 or after 9999
		return plainNumber(n.value)
	case s.duration || n.value < 1 && !s.date:
		return fmt.Sprintf("%02d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	}
	moment, _ := excelize.ExcelDateToTime(n.value, n.date1904) // it fails only below zero
	return momentText(moment.Round(time.Second))
}

// plainNumber writes the 15 digits that a spreadsheet keeps, and not the noise of its sums.
func plainNumber(v float64) string {
	if v != math.Trunc(v) {
		v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', 15, 64), 64)
	}
	return strconv.FormatFloat(v, 'f', -1, 64)
}

// momentText leaves out the time of day at midnight.
func momentText(moment time.Time) string {
	return strings.TrimSuffix(moment.UTC().Format(time.DateTime+".999999999"), " 00:00:00")
}
