package web

import (
	"maps"
	"net/http"
	"slices"

	"github.com/prompttune/prompttune/internal/server/workbench"
)

type jobView struct{ workbench.Job }

// jobPage shows a job until its run can speak for it.
func (s *server) jobPage(w http.ResponseWriter, r *http.Request, job workbench.Job) error {
	if job.Began {
		return seeOther(w, r, runURL(job.Run))
	}
	section := "runs"
	if job.Bulk != nil {
		section = "data"
	}
	return show(w, r, http.StatusOK, page{Title: job.Title, Section: section, Template: "job.html", Data: jobView{job}, Live: job.State != workbench.Done})
}

// Counts sets each label's rows against those of the commonest.
func (v jobView) Counts() []countBar {
	return newCountBars(slices.Sorted(maps.Keys(v.Answered.Labels)), v.Answered.Labels)
}

func (s *server) jobFile(w http.ResponseWriter, r *http.Request, job workbench.Job) error {
	file, err := s.Workbench.OpenAnswers(r.Context(), job)
	if err != nil {
		return err
	}
	defer file.Close()
	download(w, r, job.Answered.Out, file)
	return nil
}

func (s *server) stopJob(w http.ResponseWriter, r *http.Request, job workbench.Job) error {
	s.Workbench.Stop(r.Context(), job)
	if job.Resume != nil {
		return seeOther(w, r, runURL(job.Run))
	}
	return seeOther(w, r, jobURL(job.ID))
}

func (s *server) restartJob(w http.ResponseWriter, r *http.Request, job workbench.Job) error {
	if err := s.Workbench.Restart(r.Context(), job); err != nil {
		return err
	}
	return seeOther(w, r, jobURL(job.ID))
}

func (s *server) removeJob(w http.ResponseWriter, r *http.Request, job workbench.Job) error {
	if err := s.Workbench.Remove(r.Context(), job); err != nil {
		return err
	}
	if job.Upload != "" {
		return seeOther(w, r, uploadURL(job.Upload))
	} else if job.Edit != nil {
		return seeOther(w, r, versionURL(job.Edit.Parent))
	}
	return seeOther(w, r, runURL(job.Run))
}
