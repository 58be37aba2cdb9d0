package workbench

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/answer"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/internal/app/tune"
	"github.com/prompttune/prompttune/internal/errkind"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/tuner"
)

// A State says how far a job has come.
type State string

// The states of a job. One that was in hand when its server ended is Interrupted.
const (
	Queued      State = "queued"
	Running     State = "running"
	Interrupted State = "interrupted"
	Failed      State = "failed"
	Done        State = "done"
)

// A Job is work that outlives the request for it. One of Tune, Edit, Resume and Bulk is set.
type Job struct {
	ID        string    `json:"id"`
	Title     string    `json:"title"`
	Upload    string    `json:"upload,omitempty"`
	CreatedAt time.Time `json:"created_at"`

	Tune   *spec.Spec `json:"tune,omitempty"`
	Edit   *Edit      `json:"edit,omitempty"`
	Resume *Resume    `json:"resume,omitempty"`
	Bulk   *Bulk      `json:"bulk,omitempty"`

	State State `json:"state"`
	// Error is why it failed, and Notes are what it remarked on.
	Error string   `json:"error,omitempty"`
	Notes []string `json:"notes,omitempty"`
	// Run is the ID of its run, if it has one. Once Began is set, the run log tells the rest.
	Run   string `json:"run,omitempty"`
	Began bool   `json:"began,omitempty"`
	// Answered is the result of a Bulk that is done.
	Answered *answer.FileResult `json:"answered,omitempty"`

	// Ahead counts the jobs before a queued one.
	Ahead    int            `json:"-"`
	Progress tuner.Progress `json:"-"`
	// Retrying is the fault of the model server that a running job is waiting out.
	Retrying string `json:"-"`
}

// Active reports whether the job is queued or running.
func (j Job) Active() bool { return j.State == Queued || j.State == Running }

// submit queues a new job.
func (w *Workbench) submit(ctx context.Context, job Job) (Job, error) {
	job.ID, job.CreatedAt = newID(), time.Now()
	return job, w.enqueue(ctx, job)
}

func (w *Workbench) enqueue(ctx context.Context, job Job) error {
	job.State, job.Error, job.Notes = Interrupted, "", nil // as it is found, should this process die
	return w.queue.add(job, func() error { return w.saveJob(ctx, job) }, w.work)
}

func (w *Workbench) saveJob(ctx context.Context, j Job) error {
	return w.exec(ctx, `INSERT INTO jobs (id, upload, value) VALUES (?, NULLIF(?, ''), ?) ON CONFLICT (id) DO UPDATE SET value = excluded.value`, j.ID, j.Upload, value.JSON(j))
}

// work does a job, and records how it ended.
func (w *Workbench) work(ctx context.Context, e *slot) {
	update := func(f func(*Job)) {
		_ = w.saveJob(ctx, w.queue.change(e, f)) // if this fails, the job shows as interrupted
	}
	a := w.app
	a.OnEvent = func(event app.Event) {
		switch event := event.(type) {
		case tuner.Progress:
			w.queue.change(e, func(j *Job) { j.Progress, j.Retrying = event, "" })
		case app.Retrying:
			w.queue.change(e, func(j *Job) { j.Retrying = string(event) })
		case app.RunBegan:
			update(func(j *Job) { j.Run = event.ID })
		case app.SearchBegan:
			update(func(j *Job) { j.Began = true })
		default:
			w.queue.change(e, func(j *Job) { j.note(event) })
		}
	}
	job := w.queue.change(e, func(*Job) {})
	var tuned *tune.Result
	var answered *answer.FileResult
	err := guarded(func() (err error) {
		switch {
		case ctx.Err() != nil:
			err = ctx.Err()
		case job.Tune != nil:
			tuned, err = w.tune(ctx, a, job)
		case job.Edit != nil:
			tuned, err = w.edit(ctx, a, *job.Edit)
		case job.Resume != nil:
			tuned, err = w.resume(ctx, a, job)
		default:
			answered, err = w.answerAll(ctx, a, job)
		}
		return err
	})
	update(func(j *Job) {
		j.Began, j.Answered, j.Retrying = tuned != nil, answered, ""
		if j.Resume == nil && tuned == nil { // the run was refused, and is gone
			j.Run = ""
		}
		switch {
		case err == nil || tuned != nil:
			j.State = Done
		case ctx.Err() != nil:
			j.State = Interrupted
		default:
			j.State, j.Error = Failed, err.Error()
		}
	})
}

// guarded turns a panic into an error, as net/http does for a request, so that one job cannot end the server.
func guarded(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	return f()
}

// note keeps what an event has to say to the job's owner.
func (j *Job) note(event app.Event) {
	const most = 20
	var notes []string
	switch event := event.(type) {
	case app.Note:
		notes = []string{string(event)}
	case app.Warning:
		notes = []string{string(event)}
	case answer.FileOpened:
		notes = event.Warnings
	case app.Diverged:
		notes = []string{fmt.Sprintf("The replay differs from the stored run at step %d, so the run goes on anew from there.", event.Step)}
	}
	for _, note := range notes {
		if len(j.Notes) < most && !slices.Contains(j.Notes, note) {
			j.Notes = append(slices.Clip(j.Notes), note)
		}
	}
}

// selectJobs returns the stored jobs that meet a condition, newest first, with those in hand as they are now.
func (w *Workbench) selectJobs(ctx context.Context, condition string, args ...any) ([]Job, error) {
	before := w.queue.jobs()
	jobs, err := load[Job](ctx, w, `SELECT value FROM jobs WHERE `+condition+` ORDER BY rowid DESC`, args...)
	inHand := append(w.queue.jobs(), before...) // one may have come or left between the two
	for i, job := range jobs {
		if k := slices.IndexFunc(inHand, func(j Job) bool { return j.ID == job.ID }); k >= 0 {
			jobs[i] = inHand[k]
		}
	}
	return jobs, err
}

// Job returns the job with an ID, or fails with [ErrNotFound].
func (w *Workbench) Job(ctx context.Context, id string) (Job, error) {
	jobs, err := w.selectJobs(ctx, `id = ?`, id)
	if err == nil && len(jobs) == 0 {
		err = errkind.Errorf(ErrNotFound, "there is no job %q: it may have been removed", id)
	}
	if err != nil {
		return Job{}, err
	}
	return jobs[0], nil
}

// Pending returns the jobs that are not done and that no run stands for yet, oldest first.
func (w *Workbench) Pending(ctx context.Context) ([]Job, error) {
	jobs, err := w.selectJobs(ctx, `value ->> 'state' != ? AND value ->> 'began' IS NULL`, Done)
	slices.Reverse(jobs)
	return jobs, err
}

// JobsOn returns the jobs on an upload, newest first.
func (w *Workbench) JobsOn(ctx context.Context, u Upload) ([]Job, error) {
	return w.selectJobs(ctx, `upload = ?`, u.ID)
}

// JobsOfRun returns the jobs that began or resumed a run, newest first.
func (w *Workbench) JobsOfRun(ctx context.Context, run string) ([]Job, error) {
	return w.selectJobs(ctx, `value ->> 'run' = ?`, run)
}

// Stop interrupts a job, and waits a little for it to end. What it has paid for is kept.
func (w *Workbench) Stop(ctx context.Context, job Job) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	w.queue.stop(ctx, job.ID)
}

// Restart queues a job again that was interrupted or failed before it had a run of its own.
func (w *Workbench) Restart(ctx context.Context, job Job) error {
	if job.State == Done || job.Began {
		return errkind.Errorf(ErrConflict, "the job is done, or has a run to resume in its place")
	}
	return w.enqueue(ctx, job)
}

// Remove forgets a job that is not in hand, and deletes the file that it wrote.
func (w *Workbench) Remove(ctx context.Context, job Job) error {
	if job.Active() {
		return errkind.Errorf(ErrConflict, "the job is %s: stop it first", job.State)
	}
	if job.Bulk != nil {
		if err := os.RemoveAll(w.jobFolder(job)); err != nil {
			return err
		}
	}
	return w.exec(ctx, `DELETE FROM jobs WHERE id = ?`, job.ID)
}
