package web

import (
	"bytes"
	"cmp"
	"errors"
	"mime"
	"net/http"
	"net/url"
	"slices"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/app/runs"
	"github.com/prompttune/prompttune/internal/app/tune"
	"github.com/prompttune/prompttune/internal/server/workbench"
	"github.com/prompttune/prompttune/tuner/refine"
)

func (s *server) runsPage(w http.ResponseWriter, r *http.Request) error {
	var view struct {
		Runs  []runlog.Run
		Pager pager
		// Queue holds the jobs that have no run yet.
		Queue    []workbench.Job
		Writable bool
		// Scorers names those of free text, by run.
		Scorers map[string]string
	}
	log, err := s.RunLog(r.Context())
	if err == nil {
		view.Runs, err = log.Runs(r.Context())
	}
	if err != nil && !errors.Is(err, runlog.ErrNotFound) {
		return err
	}
	if view.Writable = !s.ReadOnly; view.Writable {
		if view.Queue, err = s.Workbench.Pending(r.Context()); err != nil {
			return err
		}
	}
	view.Runs, view.Pager = paginate(r, view.Runs, 0)
	for i, run := range view.Runs {
		if k := slices.IndexFunc(view.Queue, func(j workbench.Job) bool { return j.Run == run.ID }); k >= 0 {
			view.Runs[i].State = shownState(run.State, view.Queue[k])
		}
	}
	view.Scorers = map[string]string{}
	for _, run := range view.Runs {
		if run.Task != dataset.Judged {
			continue
		}
		var settings tune.Settings
		if err := log.Settings(r.Context(), run.ID, &settings); err != nil {
			return err
		}
		view.Scorers[run.ID] = settings.Plan.Scorer
	}
	return show(w, r, http.StatusOK, page{Title: "Runs", Section: "runs", Template: "runs.html", Data: view, Live: true})
}

// shownState is "queued" for a run that a job is about to resume, and else the run's own.
func shownState(state runlog.State, job workbench.Job) runlog.State {
	if job.Active() && job.Resume != nil && !job.Began && state != runlog.Running {
		return runlog.State(workbench.Queued)
	}
	return state
}

// tuning reads the run that a request's path names.
func (s *server) tuning(r *http.Request) (run runs.Stored, err error) {
	log, err := s.RunLog(r.Context())
	if err != nil {
		return run, err
	}
	return runs.Read(r.Context(), log, r.PathValue("id"))
}

func (s *server) runPage(w http.ResponseWriter, r *http.Request) error {
	t, err := s.tuning(r)
	if err != nil {
		return err
	}
	if t.Kind == runlog.KindRefine {
		return s.refinePage(w, r, t)
	}
	view := newRunView(t, true)
	if view.Controls, err = s.controlsOf(r.Context(), t.Run); err != nil {
		return err
	}
	if view.Controls != nil {
		view.State = shownState(view.State, view.Controls.Job)
	}
	if view.Corrector, err = s.correctorOf(r.Context(), t.Tuning, nil); err != nil {
		return err
	}
	cmp.Or(view.Suspect, view.Wrong).Corrector = view.Corrector
	return show(w, r, http.StatusOK, view.page())
}

func (s *server) refinePage(w http.ResponseWriter, r *http.Request, run runs.Stored) error {
	view := struct {
		runlog.Run
		Result   refine.Result
		Actions  []link
		Controls *runControls // nil: only the terminal drives such a run
	}{Run: run.Run, Result: run.RefineResult.Result}
	return show(w, r, http.StatusOK, page{Title: "Run " + run.ID, Section: "runs", Template: "refine.html", Data: view, Live: mayChange(run.State)})
}

func (s *server) rowsPage(w http.ResponseWriter, r *http.Request) error {
	t, err := s.tuning(r)
	if err != nil {
		return err
	}
	run, search := newRunView(t, true), r.URL.Query().Get("search")
	if r.PathValue("set") == allRowsKey {
		if err := s.addAllRows(r, run); err != nil {
			return err
		}
	}
	sets := run.Sets
	i := slices.IndexFunc(sets, func(set *rowSet) bool { return set.Key == r.PathValue("set") })
	if i < 0 {
		return statusf(http.StatusNotFound, "run %s has no such rows", t.ID)
	}
	if sets[i].Corrector, err = s.correctorOf(r.Context(), t.Tuning, url.Values{"set": {sets[i].Key}, "page": {r.URL.Query().Get("page")}, "search": {search}}); err != nil {
		return err
	}
	rows, pages := paginate(r, sets[i].Rows, 0)
	view := struct {
		Run    link
		Set    *rowSet
		Table  rowTable
		Pager  pager
		Search string
	}{link{t.Name + ", run " + t.ID, runURL(t.ID)}, sets[i], sets[i].table(rows), pages, search}
	return show(w, r, http.StatusOK, page{Title: sets[i].Title, Section: "runs", Template: "rows.html", Data: view})
}

func (s *server) runFile(w http.ResponseWriter, r *http.Request) error {
	t, err := s.tuning(r)
	if err != nil {
		return err
	}
	if t.Kind != runlog.KindTune {
		return nothingAt(r)
	}
	var file bytes.Buffer
	if err := WriteRun(&file, t); err != nil {
		return err
	}
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": "run-" + t.ID + ".html"}))
	send(w, r, http.StatusOK, htmlType, file.Bytes())
	return nil
}
