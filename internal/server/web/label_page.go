package web

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/label/labelling"
	"github.com/prompttune/prompttune/internal/server/web/chart"
	"github.com/prompttune/prompttune/internal/server/workbench"
	"github.com/prompttune/prompttune/internal/text/say"
)

// personOf tells one browser from another, so that each gets its own rows and undoes its own answers.
func personOf(w http.ResponseWriter, r *http.Request) string {
	const name, year = "prompttune-labeller", 365 * 24 * 60 * 60
	fresh := rand.Text()
	if cookie, err := r.Cookie(name); err == nil && len(cookie.Value) == len(fresh) {
		return cookie.Value
	}
	cookie := &http.Cookie{Name: name, Value: fresh, Path: uploadsPath, MaxAge: year, HttpOnly: true, SameSite: http.SameSiteLaxMode}
	http.SetCookie(w, cookie)
	r.AddCookie(cookie)
	return fresh
}

type labelView struct {
	Upload workbench.Upload
	workbench.Turn
	// Problem says why the file cannot be labelled. Typed is a label that was refused, for the reason in Refusal.
	Problem, Refusal, Typed string
}

func (s *server) labelPage(w http.ResponseWriter, r *http.Request, u workbench.Upload) error {
	return s.showLabel(w, r, u, nil)
}

func (s *server) showLabel(w http.ResponseWriter, r *http.Request, u workbench.Upload, refused error) (err error) {
	view := labelView{Upload: u, Typed: r.PostForm.Get("typed")}
	if view.Turn, err = s.Workbench.Turn(r.Context(), u, personOf(w, r)); app.IsBadInput(err) {
		view.Problem = inPageTerms(err.Error())
	} else if err != nil {
		return err
	}
	status, message := refusal(refused)
	view.Refusal = message
	return show(w, r, status, page{Title: "Label " + u.Name, Section: "data", Template: "label.html", Data: view, Live: view.Preparing != nil})
}

func (s *server) saveLabel(w http.ResponseWriter, r *http.Request, u workbench.Upload) error {
	e := workbench.Entry{Key: r.Form.Get("key"), Pick: r.Form.Get("pick"), Person: personOf(w, r)}
	switch typed := formText(r, "typed"); {
	case r.Form.Has("skip"):
	case r.Form.Has("several"):
		e.Labels = append([]string{}, r.Form["label"]...)
		for label := range strings.SplitSeq(typed, ",") {
			if strings.TrimSpace(label) != "" {
				e.Labels = append(e.Labels, label)
			}
		}
	case r.Form.Has("label"):
		e.Labels = r.Form["label"]
	default:
		e.Labels = []string{typed}
	}
	if err := s.Workbench.Label(r.Context(), u, e); err != nil {
		return s.showLabel(w, r, u, err)
	}
	return seeOther(w, r, uploadURL(u.ID)+"/label")
}

func (s *server) undoLabel(w http.ResponseWriter, r *http.Request, u workbench.Upload) error {
	if err := s.Workbench.Undo(r.Context(), u, personOf(w, r), r.Form.Get("key")); err != nil {
		return err
	}
	return seeOther(w, r, uploadURL(u.ID)+"/label")
}

func (s *server) allowSeveral(w http.ResponseWriter, r *http.Request, u workbench.Upload) error {
	if err := s.Workbench.AllowSeveral(r.Context(), u, r.Form.Has("several")); err != nil {
		return err
	}
	return seeOther(w, r, uploadURL(u.ID)+"/label")
}

func (s *server) labelledFile(w http.ResponseWriter, r *http.Request, u workbench.Upload) error {
	allowSlowTransfer(w)
	return s.Workbench.Download(r.Context(), u, func(name string, content io.ReadSeeker) { download(w, r, name, content) })
}

// A labelChoice is a label with the key that gives it, if it is among the first ten.
type labelChoice struct {
	Name, Key string
	Suggested bool
}

// Choices lists the labels in an order that new ones do not disturb.
func (v labelView) Choices() []labelChoice {
	choices := make([]labelChoice, len(v.Labels))
	for i, label := range v.Labels {
		if choices[i] = (labelChoice{Name: label, Suggested: slices.Contains(v.Pick.Suggestion, label)}); i < 10 {
			choices[i].Key = fmt.Sprint((i + 1) % 10)
		}
	}
	return choices
}

// Why says how the row came to be picked.
func (v labelView) Why() string {
	return map[string]string{
		labelling.Random: "picked at random, to measure by", labelling.Typical: "typical of a group of rows", labelling.Unsure: "among the least sure",
	}[v.Pick.Pick]
}

// Lines returns a row's texts.
func (labelView) Lines(row labelling.Row) []cellLine { return inputLines(row.Input) }

// Tally counts the labelled rows, and those of them that were picked at random.
func (v labelView) Tally() (tally struct{ Labelled, Random int }) {
	tally.Labelled, tally.Random = v.Answers.Count()
	return tally
}

// WouldLoseTestRows reports that the file has enough labels of its own for a test, which the first pick would bar from one.
func (v labelView) WouldLoseTestRows() bool {
	const enough = 40
	return v.Given == 0 && !v.File.HasPicks() && v.Tally().Labelled >= enough
}

// Counts sets each label's rows against those of the commonest.
func (v labelView) Counts() []countBar { return newCountBars(v.Labels, v.Answers.LabelCounts()) }

// Metric names the curve's score.
func (v labelView) Metric() string {
	if v.File.Several {
		return "mean F1 of a row"
	}
	return "accuracy"
}

// Estimate is the curve's last point.
func (v labelView) Estimate() labelling.Estimate { return v.Curve[len(v.Curve)-1] }

// Growth charts the score against the number of labels.
func (v labelView) Growth() chart.Chart {
	c := chart.Chart{
		Summary: "The score against the number of labels so far.",
		X:       chart.Axis{Title: "labels", Format: plainNumber, MinStep: 5, Include: []float64{0}},
		Y:       scoreAxis(v.Metric()),
		Lines:   []chart.Line{{}},
	}
	for _, e := range v.Curve {
		at := chart.Point{X: float64(e.Labels), Y: e.Score}
		c.Lines[0].Points = append(c.Lines[0].Points, at)
		c.Marks = append(c.Marks, chart.Mark{Point: at, Class: "dot", Title: say.Count(e.Labels, "label") + ": " + say.Score(e.Score)})
	}
	last := &c.Marks[len(c.Marks)-1]
	last.Class, last.Interval = "test", v.Estimate().Interval
	return c
}
