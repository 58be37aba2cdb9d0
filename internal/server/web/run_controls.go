package web

import (
	"context"
	"net/http"

	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/server/workbench"
)

// runControls are what a run's page offers to do with it.
type runControls struct {
	runlog.Run
	// Job is the latest that began or resumed the run, if any did.
	Job workbench.Job
	// TerminalOnly says why the pages cannot resume the run.
	TerminalOnly string
}

// controlsOf returns nil on a read-only server.
func (s *server) controlsOf(ctx context.Context, run runlog.Run) (*runControls, error) {
	if s.ReadOnly {
		return nil, nil
	}
	jobs, err := s.Workbench.JobsOfRun(ctx, run.ID)
	if err != nil {
		return nil, err
	}
	c := &runControls{Run: run}
	if len(jobs) > 0 {
		c.Job = jobs[0]
	}
	if run.State != runlog.Running && run.State != runlog.Done {
		if err = s.Workbench.CheckResume(ctx, run.ID); app.IsBadInput(err) {
			c.TerminalOnly, err = err.Error(), nil
		}
	}
	return c, err
}

// CanResume reports whether the page offers to go on with the run now.
func (c *runControls) CanResume() bool {
	return c != nil && c.State != runlog.Running && c.State != runlog.Done && !c.Job.Active() && c.TerminalOnly == ""
}

// Unsent returns feedback that was given, and that never reached the run.
func (c *runControls) Unsent() string {
	if c.Job.Resume == nil || c.Job.Began {
		return ""
	}
	return c.Job.Resume.Feedback
}

func (s *server) resumeRun(w http.ResponseWriter, r *http.Request) error {
	answer := workbench.Resume{Accept: r.Form.Has("accept")}
	if !answer.Accept {
		answer.Feedback = formText(r, "feedback")
	}
	job, err := s.Workbench.StartResume(r.Context(), r.PathValue("id"), answer)
	if err != nil {
		return err
	}
	return seeOther(w, r, runURL(job.Run))
}
