package web

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app/models"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/internal/naming/refs"
	"github.com/prompttune/prompttune/internal/server/workbench"
	"github.com/prompttune/prompttune/internal/text/toolspec"
)

// A tuneView shows how an upload is read, and the form that starts a run on it.
type tuneView struct {
	workbench.Upload
	workbench.Checked
	Models models.Names
	// NoModels says why the server's models could not be listed.
	NoModels string
	// Form holds the fields' values, and From the version that the run may start from.
	Form    url.Values
	From    catalog.ID
	Jobs    []workbench.Job
	Refusal string
}

func (s *server) tunePage(w http.ResponseWriter, r *http.Request, u workbench.Upload) error {
	return s.showTune(w, r, u, nil)
}

func (s *server) showTune(w http.ResponseWriter, r *http.Request, u workbench.Upload, refused error) (err error) {
	ctx, view := r.Context(), tuneView{Upload: u, Form: r.Form}
	if view.Jobs, err = s.Workbench.JobsOn(ctx, u); err != nil {
		return err
	}
	if !view.Form.Has("name") {
		view.Form = firstValues(u, view.Jobs, r.Form)
	}
	from, err := s.Get(ctx, cmp.Or(view.Form.Get("from"), view.Form.Get("name")), view.Form.Get("from_model"))
	if err == nil {
		view.From = from.ID()
	}
	if view.Checked, err = s.Workbench.Check(ctx, u, view.Form.Get("name")); err != nil {
		return err
	}
	if view.Models, err = s.Workbench.Models(ctx); err != nil {
		view.NoModels = err.Error()
	}
	status, message := refusal(refused)
	view.Refusal = message
	return show(w, r, status, page{Title: u.Name, Section: "data", Template: "tune.html", Data: view})
}

// firstValues fills the form from the version that a link names, or else from the upload's last run.
func firstValues(u workbench.Upload, jobs []workbench.Job, link url.Values) url.Values {
	form := url.Values{"name": {u.PromptName()}, "steps": {"20"}}
	if i := slices.IndexFunc(jobs, func(j workbench.Job) bool { return j.Tune != nil }); i >= 0 {
		form.Set("name", jobs[i].Tune.Name)
		form.Set("model", jobs[i].Tune.Models.Task.Name)
	}
	if ref, err := refs.Parse(link.Get("from")); err == nil {
		form["name"], form["model"], form["from"], form["from_model"] = []string{ref.Name}, link["from_model"], link["from"], link["from_model"]
	}
	return form
}

// tuneAgainURL leads to the form for a run on an upload that starts from a version.
func tuneAgainURL(upload string, from catalog.ID) string {
	return uploadURL(upload) + "?" + url.Values{"from": {from.Ref()}, "from_model": {from.Model}}.Encode() + "#start"
}

// A choice is an option of a list.
type choice struct{ Value, Text string }

// Tasks lists what the answers can be taken as.
func (tuneView) Tasks() []choice {
	return []choice{
		{dataset.Classification, "One of two labels"}, {dataset.Multiclass, "One label"}, {dataset.Graded, "A grade"}, {dataset.Multilabel, "Several labels"},
		{dataset.Extraction, "Fields to extract"}, {dataset.Tools, "Tool calls"}, {dataset.Judged, "Free text"},
	}
}

// TaskName says in words what the answers were taken as.
func (v tuneView) TaskName() string {
	tasks := v.Tasks()
	return tasks[slices.IndexFunc(tasks, func(c choice) bool { return c.Value == v.Set.Task })].Text
}

// Unlabelled reports that the task needs answers, and no column holds any.
func (v tuneView) Unlabelled() bool {
	return v.Given == 0 && v.Options.Task != dataset.Judged && len(v.Columns) > 0 && !slices.ContainsFunc(v.Columns, func(c workbench.Column) bool { return c.Role == workbench.Answer })
}

// Counts sets each label's or field's rows against those of the commonest.
func (v tuneView) Counts() (counts []countBar) {
	return newCountBars(slices.Concat(v.Set.Labels, v.Set.Fields, toolspec.Names(v.Set.Tools)), v.Set.Counts)
}

type countBar struct {
	bar
	Rows int
}

func newCountBars(names []string, counts map[string]int) (bars []countBar) {
	most := 1
	for _, name := range names {
		most = max(most, counts[name])
	}
	for _, name := range names {
		bars = append(bars, countBar{bar{Name: name, Score: float64(counts[name]) / float64(most)}, counts[name]})
	}
	slices.SortStableFunc(bars, func(a, b countBar) int { return b.Rows - a.Rows })
	return bars
}

func (s *server) setColumns(w http.ResponseWriter, r *http.Request, u workbench.Upload) error {
	var roles []workbench.Role
	for _, role := range r.Form["role"] {
		roles = append(roles, workbench.Role(role))
	}
	if err := s.Workbench.SetColumns(r.Context(), u, r.Form.Get("task"), roles); err != nil {
		return s.showTune(w, r, u, err)
	}
	return seeOther(w, r, uploadURL(u.ID))
}

func (s *server) setLayout(w http.ResponseWriter, r *http.Request, u workbench.Upload) error {
	line, err := formNumber(r, "header_line", "Header line")
	if err == nil {
		err = s.Workbench.SetLayout(r.Context(), u, dataset.Options{
			Sheet: r.Form.Get("sheet"), Separator: r.Form.Get("separator"), Encoding: formText(r, "encoding"), Quotes: r.Form.Get("quotes"),
			HeaderLine: int(line), NoHeader: r.Form.Has("no_header"), ExtraCells: r.Form.Get("extra_cells"),
		})
	}
	if err != nil {
		return s.showTune(w, r, u, err)
	}
	return seeOther(w, r, uploadURL(u.ID))
}

func (s *server) startTune(w http.ResponseWriter, r *http.Request, u workbench.Upload) error {
	var job workbench.Job
	t, err := s.readTune(r)
	if err == nil {
		job, err = s.Workbench.StartTune(r.Context(), u, t)
	}
	if err != nil {
		return s.showTune(w, r, u, err)
	}
	return seeOther(w, r, jobURL(job.ID))
}

func (s *server) readTune(r *http.Request) (spec.Spec, error) {
	steps, stepsErr := formNumber(r, "steps", "Most steps")
	minutes, minutesErr := formNumber(r, "minutes", "Most minutes")
	errorLimit, limitErr := formNumber(r, "max_error", "Error limit")
	t := spec.Default()
	t.Name, t.Tag, t.Prompt, t.Interactive = formText(r, "name"), formText(r, "tag"), formText(r, "prompt"), r.Form.Has("interactive")
	t.Models.Task.Name, t.Models.Embedder.Name, t.Scoring.Criteria = r.Form.Get("model"), r.Form.Get("embed_model"), formText(r, "criteria")
	t.Search.MaxIterations, t.Search.MaxTime = int(steps), time.Duration(minutes*float64(time.Minute))
	t.Search.MaxError, t.Search.Plain = errorLimit/100, r.Form.Has("plain")
	var fromErr error
	if ref := r.Form.Get("from"); ref != "" {
		var from catalog.Version
		from, fromErr = s.Get(r.Context(), ref, r.Form.Get("from_model"))
		t.From, t.FromModel = from.ID().Ref(), from.Model
	}
	return t, cmp.Or(stepsErr, minutesErr, limitErr, fromErr)
}
