package workbench

import (
	"context"
	"slices"
	"sync"

	"github.com/prompttune/prompttune/internal/errkind"
)

// maxQueue is the most jobs that may be in hand, the running one included.
const maxQueue = 20

// A queue runs jobs one at a time, since they share a model server.
type queue struct {
	mu      sync.Mutex
	slots   []*slot // the first has its turn
	closed  bool
	workers sync.WaitGroup
}

type slot struct {
	job  Job // guarded by the queue's lock
	stop context.CancelFunc
	// turn is closed when the job may start, and left when it has left the queue.
	turn, left chan struct{}
}

// add queues a job once accept has passed it, and has work called at its turn or when it is stopped before that.
func (q *queue) add(job Job, accept func() error, work func(context.Context, *slot)) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case q.closed:
		return errkind.Errorf(ErrConflict, "the server is stopping")
	case len(q.slots) >= maxQueue:
		return errkind.Errorf(ErrConflict, "%d jobs are queued, which is the limit: wait for one to end, or stop one", maxQueue)
	case slices.ContainsFunc(q.slots, func(e *slot) bool { return e.job.ID == job.ID || job.Run != "" && e.job.Run == job.Run }):
		return errkind.Errorf(ErrConflict, "it is queued or running already")
	}
	if err := accept(); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(context.Background())
	e := &slot{job: job, stop: stop, turn: make(chan struct{}), left: make(chan struct{})}
	if q.slots = append(q.slots, e); len(q.slots) == 1 {
		close(e.turn)
	}
	q.workers.Go(func() {
		defer q.remove(e)
		select {
		case <-e.turn:
		case <-ctx.Done():
		}
		work(ctx, e)
	})
	return nil
}

func (q *queue) remove(e *slot) {
	q.mu.Lock()
	defer q.mu.Unlock()
	i := slices.Index(q.slots, e)
	if q.slots = slices.Delete(q.slots, i, i+1); i == 0 && len(q.slots) > 0 {
		close(q.slots[0].turn)
	}
	e.stop()
	close(e.left)
}

// change applies f to a slot's job, and returns the result.
func (q *queue) change(e *slot, f func(*Job)) Job {
	q.mu.Lock()
	defer q.mu.Unlock()
	f(&e.job)
	return e.job
}

// jobs returns those in hand, in order.
func (q *queue) jobs() []Job {
	q.mu.Lock()
	defer q.mu.Unlock()
	jobs := make([]Job, len(q.slots))
	for i, e := range q.slots {
		jobs[i] = e.job
		if jobs[i].Ahead, jobs[i].State = i, Queued; i == 0 {
			jobs[i].State = Running
		}
	}
	return jobs
}

// stop ends a job if it is in hand, and waits for it to leave or for ctx to end.
func (q *queue) stop(ctx context.Context, id string) {
	q.mu.Lock()
	i := slices.IndexFunc(q.slots, func(e *slot) bool { return e.job.ID == id })
	if i < 0 {
		q.mu.Unlock()
		return
	}
	e := q.slots[i]
	q.mu.Unlock()
	e.stop()
	select {
	case <-e.left:
	case <-ctx.Done():
	}
}

func (q *queue) close() {
	q.mu.Lock()
	q.closed = true
	for _, e := range slices.Backward(q.slots) { // so that none starts as the one before it ends
		e.stop()
	}
	q.mu.Unlock()
	q.workers.Wait()
}
