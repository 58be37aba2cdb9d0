package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app/report"
	"github.com/prompttune/prompttune/internal/app/runs"
	"github.com/prompttune/prompttune/internal/app/versions/diff"
	"github.com/prompttune/prompttune/internal/server/web/chart"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/prompt"
)

// promptView shows one version beside the others of its name and model.
type promptView struct {
	catalog.Version
	ReadOnly bool
	Models   []string
	// Lineage is one page of the versions, newest first.
	Lineage  []catalog.Summary
	Pager    pager
	TagsView tagsView
	// Pair holds this version and the one that it is compared with at first, the older
	// first. It holds this one twice if the name has no other.
	Pair [2]catalog.ID
	// sent is the prompt with the server's options.
	sent prompt.Prompt
}

func (s *server) promptPage(w http.ResponseWriter, r *http.Request) error {
	v, err := s.Get(r.Context(), r.PathValue("ref"), r.URL.Query().Get("model"))
	if errors.Is(err, catalog.ErrAmbiguous) {
		v, err = s.onAnyModel(r.Context(), r.PathValue("ref"))
	}
	if err != nil {
		return err
	}
	view, err := s.newPromptView(r, v)
	if err != nil {
		return err
	}
	return show(w, r, http.StatusOK, view.page())
}

func (s *server) newPromptView(r *http.Request, v catalog.Version) (view promptView, err error) {
	all, historyErr := s.History(r.Context(), v.Name, "")
	models, modelsErr := s.Models(r.Context(), v.Name)
	tags, tagsErr := s.newTagsView(r.Context(), v.ID(), len(models) > 1)
	if err := errors.Join(historyErr, modelsErr, tagsErr); err != nil {
		return view, err
	}
	if withRequest, err := runs.WithRequest(r.Context(), s.App, v); err == nil { // the page is of use without it
		v = withRequest
	}
	view = promptView{Version: v, ReadOnly: s.ReadOnly, Models: models, TagsView: tags, sent: v.Prompt}
	view.sent.Options = s.Servers.Options(v.Prompt.Options)
	history := slices.DeleteFunc(slices.Clone(all), func(h catalog.Summary) bool { return h.Model != v.Model })
	place := slices.IndexFunc(history, func(h catalog.Summary) bool { return h.Number == v.Number })
	if place < 0 {
		return view, statusf(http.StatusNotFound, "%s has just been deleted", v.ID().Ref())
	}
	view.Lineage, view.Pager = paginate(r, history, place)
	start, end := startOf(history[place], all), history[slices.IndexFunc(history, func(h catalog.Summary) bool { return h.Run == v.Run })].ID
	switch otherModel := slices.IndexFunc(all, func(h catalog.Summary) bool { return h.Model != v.Model }); {
	case start != v.ID():
		view.Pair = [2]catalog.ID{start, v.ID()}
	case v.Run != "" && end != v.ID():
		view.Pair = [2]catalog.ID{v.ID(), end}
	case place+1 < len(history):
		view.Pair = [2]catalog.ID{history[place+1].ID, v.ID()}
	case place > 0:
		view.Pair = [2]catalog.ID{v.ID(), history[0].ID}
	case otherModel >= 0:
		view.Pair = [2]catalog.ID{all[otherModel].ID, v.ID()}
	default:
		view.Pair = [2]catalog.ID{v.ID(), v.ID()}
	}
	return view, nil
}

// startOf returns the version that v's run started from, which was scored on the same test rows as its result.
// For a version that no step of a search made, it is the parent. It is v itself if the name has no such version.
func startOf(v catalog.Summary, all []catalog.Summary) catalog.ID {
	byID := map[catalog.ID]catalog.Summary{}
	for _, h := range all {
		byID[h.ID] = h
	}
	for range all { // an imported lineage may hold a loop
		parent, ok := byID[v.Parent]
		if !ok {
			break
		} else if v.Run == "" || parent.Run != v.Run {
			return parent.ID
		} else if v = parent; v.Move == "baseline" {
			break
		}
	}
	return v.ID
}

func (v promptView) page() page {
	return page{Title: v.ID().Ref(), Section: "catalog", Template: "prompt.html", Data: v}
}

// onAnyModel returns ref as a caller that names no model gets it, or else for the first of its name's models that has it.
func (s *server) onAnyModel(ctx context.Context, ref string) (catalog.Version, error) {
	v, err := s.Get(ctx, ref, "")
	if !errors.Is(err, catalog.ErrAmbiguous) {
		return v, err
	}
	name, _, _ := strings.Cut(ref, "@")
	models, err := s.Models(ctx, name)
	for _, model := range models {
		if v, err = s.Get(ctx, ref, model); !errors.Is(err, catalog.ErrNotFound) {
			break
		}
	}
	return v, err
}

// Scores charts the lineage, with a line from each version to its nearest ancestor whose score it can
// be compared with. Only one metric is drawn: this version's, or else the newest. It is nil for fewer than two scores.
func (v promptView) Scores() *chart.Chart {
	c := &chart.Chart{
		Summary: "The score of each version. The list of versions has the same figures.",
		X:       chart.Axis{Title: "version", Format: plainNumber, MinStep: 1},
	}
	if own := v.Score(); own != nil {
		c.Y = scoreAxis(own.Metric)
	}
	places, versions := map[catalog.ID]chart.Point{}, map[catalog.ID]catalog.Summary{}
	for _, h := range v.Lineage {
		if versions[h.ID] = h; h.Score != nil && c.Y.Title == "" {
			c.Y = scoreAxis(h.Score.Metric)
		}
		if h.Score != nil && h.Score.Metric == c.Y.Title {
			places[h.ID] = chart.Point{X: float64(h.Number), Y: h.Score.Value}
			c.Marks = append(c.Marks, versionMark(h, places[h.ID]))
		}
	}
	for _, h := range v.Lineage {
		to, drawn := places[h.ID]
		for child, parent := h, versions[h.Parent]; drawn && parent.Number > 0 && parent.Number < child.Number; child, parent = parent, versions[parent.Parent] {
			if from, ok := places[parent.ID]; ok && diff.Comparable(parent.Score, h.Score) {
				c.Lines = append(c.Lines, chart.Line{Class: "parent", Points: []chart.Point{from, to}})
				break
			}
		}
	}
	if len(c.Marks) < 2 {
		return nil
	}
	return c
}

func versionMark(h catalog.Summary, at chart.Point) chart.Mark {
	title := fmt.Sprintf("%s: %s %s on %s", h.Ref(), say.Score(h.Score.Value), metricOf(*h.Score), report.Rows(*h.Score))
	mark := chart.Mark{Point: at, Class: h.Score.ScoredOn, Title: title, Href: versionURL(h.ID)}
	if h.Score.ScoredOn == catalog.OnTest {
		mark.Interval = h.Score.Interval
	}
	return mark
}

// metricOf names a score's metric, and the scorer of free text.
func metricOf(s catalog.Score) string {
	if s.Scorer == "" {
		return s.Metric
	}
	return s.Metric + " by " + s.Scorer
}

// Parts lists what the prompt holds beside its text, turns and examples.
func (v promptView) Parts(full bool) []prompt.Part {
	p := v.Prompt
	p.Turns = nil
	return report.Parts(p, full)
}

// Retrievable returns the examples that the prompt retrieves from.
func (v promptView) Retrievable() []prompt.Example {
	return v.Prompt.AllExamples()[len(v.Prompt.Examples):]
}

// badges names in a few words what a prompt holds beside its text.
func badges(p prompt.Prompt) (names []string) {
	if len(p.Turns) > 0 {
		names = append(names, say.Count(len(p.Turns), "message")+" of yours")
	}
	if len(p.Tools) > 0 {
		names = append(names, say.Count(len(p.Tools), "tool"))
	}
	if p.Reasons() {
		names = append(names, "reasoning")
	}
	if len(p.Examples) > 0 {
		names = append(names, say.Count(len(p.Examples), "example"))
	}
	for _, part := range p.Parts() {
		short := map[string]string{"answer format": "enforced format", "schema": "your schema", "requests": "a request per field", "retrieval": part.Value, "calibration": "calibrated"}
		if name, ok := short[part.Name]; ok {
			names = append(names, name)
		}
	}
	for _, source := range p.Sources {
		if name := cmp.Or(map[string]string{"words": "word classifier", "embedding": "embedding classifier"}[source.Kind], "tagger"); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// Requests returns what the model is sent, with each input's name in place of its text.
func (v promptView) Requests() (sentRequests, error) {
	values := prompt.Values{}
	for _, name := range v.Prompt.InputNames() {
		values[name] = "{" + name + "}"
	}
	return renderRequests(v.Model, v.sent, values, "{the model’s reasoning}")
}

// An exampleTable is the start of a list of examples.
type exampleTable struct {
	Rows []struct{ Input, Answer string }
	More int
}

func newExampleTable(examples []prompt.Example) exampleTable {
	shown := first(examples, 200)
	t := exampleTable{make([]struct{ Input, Answer string }, len(shown)), len(examples) - len(shown)}
	for i, example := range shown {
		t.Rows[i].Input, t.Rows[i].Answer = report.Example(example)
	}
	return t
}
