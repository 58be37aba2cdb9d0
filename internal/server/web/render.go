package web

import (
	"bytes"
	"embed"
	"encoding/json"
	"fmt"
	"html/template"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/prompttune/prompttune/internal/app/report"
	"github.com/prompttune/prompttune/internal/naming/modelname"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/tuner"
)

//go:embed static templates
var files embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"badges":       badges,
	"score":        say.Score,
	"gain":         say.Gain,
	"interval":     say.Interval,
	"percent":      report.Percent,
	"along":        func(v float64) string { return fmt.Sprintf("%.1f%%", 100*min(max(v, 0), 1)) },
	"number":       say.Number,
	"count":        say.Count,
	"seconds":      seconds,
	"when":         func(t time.Time) string { return t.Local().Format("2 Jan 2006, 15:04 MST") },
	"fold":         fold,
	"metricOf":     metricOf,
	"add":          func(a, b int) int { return a + b },
	"fileName":     filepath.Base,
	"join":         strings.Join,
	"json":         indented,
	"examples":     newExampleTable,
	"moveTitle":    tuner.MoveTitle,
	"stageTitle":   report.StageTitle,
	"howItAnswers": report.HowItAnswers,
	"rowsOf":       report.Rows,

	"versionURL": versionURL,
	"promptURL":  promptURL,
	"diffURL":    diffURL,
	"tryURL":     tryURL,
	"runURL":     runURL,
	"editURL":    editURL,
	"useURL":     useURL,
	"uploadURL":  uploadURL,
	"jobURL":     jobURL,

	"contains":    slices.Contains[[]string],
	"inPageTerms": inPageTerms,
	"bytes":       func(n int64) string { return humanize.IBytes(uint64(n)) },
	"sameModel":   func(a, b string) bool { return b != "" && modelname.Key(a) == modelname.Key(b) },
}).ParseFS(files, "templates/*.html", "static/icon.svg"))

// A page is a template with its data, and what the frame around it needs.
type page struct {
	Title string
	// Section is the part of the navigation that the page belongs to.
	Section  string
	Template string
	Data     any
	// Live pages fetch themselves again while they are open.
	Live bool
	// Writable is false on a read-only server.
	Writable bool
	// Traffic is true on a server that has an upstream.
	Traffic bool
	// Style is the stylesheet of a page that stands alone, with no server behind it.
	Style template.CSS

	Body template.HTML
}

func (p page) render() ([]byte, error) {
	var body, whole bytes.Buffer
	if err := templates.ExecuteTemplate(&body, p.Template, p.Data); err != nil {
		return nil, err
	}
	p.Body = template.HTML(body.String())
	err := templates.ExecuteTemplate(&whole, "frame.html", p)
	return whole.Bytes(), err
}

// A link with no Href shows as plain text.
type link struct{ Text, Href string }

func shortScore(v float64) string { return fmt.Sprintf("%.2f", v) }

// seconds rounds a time to what a person would say.
func seconds(s float64) string {
	if s < 0.01 {
		return humanize.Ftoa(math.Round(s*1000)/1000) + " s"
	}
	if s < 10 {
		return humanize.Ftoa(math.Round(s*100)/100) + " s"
	}
	return say.Duration(time.Duration(s * float64(time.Second)))
}

// A folded is a text whose Rest, if it has any, would swamp a table.
type folded struct {
	Start, Rest string
	More        int // the characters of Rest
}

// fold cuts a long text, at a space if one is near.
func fold(text string) folded {
	const most, near = 1500, 40
	start := fmt.Sprintf("%.*s", most, text)
	if space := strings.LastIndexAny(start, " \n"); len(start) < len(text) && len(start)-space < near {
		start = start[:space+1]
	}
	return folded{start, text[len(start):], utf8.RuneCountInString(text[len(start):])}
}

// first returns the first n items, or all if there are fewer.
func first[T any](items []T, n int) []T { return items[:min(n, len(items))] }

func indented(v any) (string, error) {
	var b bytes.Buffer
	err := json.Indent(&b, []byte(value.JSON(v)), "", "  ")
	return b.String(), err
}
