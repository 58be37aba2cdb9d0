package workbench

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/label"
	"github.com/prompttune/prompttune/internal/app/label/labelling"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/tuner"
)

const (
	// mostDesks is how many uploads are kept ready for labelling.
	mostDesks = 8
	// holdTime is how long a row that one person was shown is kept from the others.
	holdTime = 15 * time.Minute
	// pickCount rows are picked at a time.
	pickCount = 10
)

// A desk hands out the rows of one upload. It holds nothing that a restart must keep.
type desk struct {
	file *labelling.File
	rows map[string]labelling.Row // those in play, by key
	stop context.CancelFunc
	// ready is closed once pool is set, or the desk is given up.
	ready chan struct{}

	mu       sync.Mutex
	pool     *labelling.Pool
	progress tuner.Progress
	note     string
	picked   []labelling.Pick // and not yet handed out
	held     map[string]hold  // by person
}

type hold struct {
	labelling.Pick
	since time.Time
}

// A deskKey changes with the way in which its upload is read.
type deskKey struct{ upload, reading string }

// deskOf returns an upload's desk. A new one embeds its rows in the background.
func (w *Workbench) deskOf(u Upload) (*desk, error) {
	w.settingUp.Lock()
	defer w.settingUp.Unlock()
	key := deskKey{u.ID, value.JSON([]any{u.Options, u.NoAnswers})}
	if d, ok := w.desks.Get(key); ok {
		return d, nil
	}
	d := &desk{rows: map[string]labelling.Row{}, held: map[string]hold{}, ready: make(chan struct{})}
	if err := w.withLabels(u, func(f *labelling.File) error { d.file = f; return nil }); err != nil {
		return nil, err
	}
	for _, row := range d.file.Rows {
		d.rows[row.Key] = row
	}
	w.takeOverHolds(u, d)
	ctx, stop := context.WithCancel(context.Background())
	d.stop = stop
	go d.prepare(ctx, w.app, w.server)
	w.closeDesks(u)
	w.desks.Add(key, d)
	return d, nil
}

// takeOverHolds lets people keep their rows when an upload comes to be read in another way.
func (w *Workbench) takeOverHolds(u Upload, d *desk) {
	for _, key := range w.desks.Keys() {
		if old, ok := w.desks.Peek(key); ok && key.upload == u.ID {
			old.mu.Lock()
			maps.Copy(d.held, old.held)
			old.mu.Unlock()
		}
	}
	maps.DeleteFunc(d.held, func(_ string, h hold) bool { _, ok := d.rows[h.Key]; return !ok })
}

func (w *Workbench) closeDesks(u Upload) {
	for _, key := range w.desks.Keys() {
		if key.upload == u.ID {
			w.desks.Remove(key)
		}
	}
}

func (d *desk) close() {
	d.stop()
	<-d.ready
}

func (d *desk) prepare(ctx context.Context, a app.App, server spec.Models) {
	defer close(d.ready)
	locked := func(f func()) {
		d.mu.Lock()
		defer d.mu.Unlock()
		f()
	}
	a.OnEvent = func(event app.Event) {
		if progress, ok := event.(tuner.Progress); ok {
			locked(func() { d.progress = progress })
		}
	}
	var pool *labelling.Pool
	err := guarded(func() (err error) {
		pool, err = label.OpenPool(ctx, a, d.file, server)
		return err
	})
	if ctx.Err() != nil {
		return
	} else if err != nil {
		pool = labelling.NewPool(d.file.Rows, d.file.Several, nil)
		locked(func() {
			d.note = "Rows are picked by their words alone, since they could not be embedded: " + err.Error()
		})
	}
	locked(func() { d.pool = pool })
}

// next returns the row that a person holds, or else hands one out. It is nil if none is left for them.
// The caller holds the lock.
func (d *desk) next(person string, entries []Entry) (*labelling.Pick, error) {
	answers := overlay(d.file.Answers, entries)
	maps.DeleteFunc(d.held, func(holder string, h hold) bool {
		return answers[h.Key].Labels != nil || holder != person && time.Since(h.since) > holdTime
	})
	h, ok := d.held[person]
	if !ok {
		pick, err := d.take(answers, entries)
		if pick == nil {
			return nil, err
		}
		h.Pick = *pick
	}
	d.held[person] = hold{h.Pick, time.Now()}
	return &h.Pick, nil
}

// take returns a row that nobody has seen or, with none left, the one that was skipped longest ago.
func (d *desk) take(answers labelling.Answers, entries []Entry) (*labelling.Pick, error) {
	isHeld := map[string]bool{}
	for _, h := range d.held {
		answers[h.Key], isHeld[h.Key] = labelling.Answer{Pick: h.Pick.Pick}, true
	}
	seen := func(p labelling.Pick) bool { _, ok := answers[p.Key]; return ok }
	if d.picked = slices.DeleteFunc(d.picked, seen); len(d.picked) == 0 {
		picks, err := d.pool.Next(answers, labelling.Request{Count: pickCount, RandomShare: labelling.DefaultRandomShare})
		if err != nil {
			return nil, err
		}
		d.picked = slices.DeleteFunc(picks, seen)
	}
	if len(d.picked) > 0 {
		pick := d.picked[0]
		d.picked = d.picked[1:]
		return &pick, nil
	}
	turn := map[string]int{}
	for i, e := range entries {
		turn[e.Key] = i + 1
	}
	left := slices.DeleteFunc(slices.Clone(d.file.Rows), func(row labelling.Row) bool { return answers[row.Key].Labels != nil || isHeld[row.Key] })
	if len(left) == 0 {
		return nil, nil
	}
	row := slices.MinFunc(left, func(a, b labelling.Row) int { return turn[a.Key] - turn[b.Key] })
	return &labelling.Pick{Row: row, Answer: answers[row.Key]}, nil
}
