package bulk

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/table/sheet"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
	"golang.org/x/sync/errgroup"
)

// Settings steer [File.Label].
type Settings struct {
	Model llm.Model
	// Digest is the model's. Answers kept under another are not used.
	Digest      string
	Concurrency int
	// Keep lists files that the output must not replace.
	Keep []string
	// Commit, if set, is to call write, which gives the output its name, unless it finds that the name is taken.
	Commit func(write func() error) error
	// OnProgress is called after each row, by one goroutine at a time.
	OnProgress func(Summary)
}

// A Summary counts the rows answered so far.
type Summary struct {
	Rows int `json:"rows"`
	// Resumed rows were answered by an earlier attempt.
	Resumed  int `json:"resumed"`
	Problems int `json:"problems"`
	// Unsure rows have a best guess, and of Truncated rows the embedding model read only the start.
	Unsure    int `json:"unsure,omitempty"`
	Truncated int `json:"truncated,omitempty"`
	// Labels counts the rows that got each label.
	Labels map[string]int `json:"labels,omitempty"`

	// Of the labels that have a confidence: their number, and the sums of it and its square.
	confident, confidence, squares float64
	several                        bool // rows have several labels
}

// Answers sums up the labels given. It is nil unless each row got one.
func (s Summary) Answers() *catalog.Answers {
	if len(s.Labels) == 0 || s.several {
		return nil
	}
	n := max(s.confident, 1)
	mean := s.confidence / n
	return &catalog.Answers{Labels: s.Labels, Confidence: mean, ConfidenceSD: math.Sqrt(max(0, s.squares/n-mean*mean))}
}

// Add counts one answer.
func (s *Summary) Add(a prompt.Answer) {
	s.Rows++
	if a.Unsure {
		s.Unsure++
	}
	if a.Truncated {
		s.Truncated++
	}
	switch {
	case a.Problem != "":
		s.Problems++
	case a.Labels != nil:
		s.several = true
		for _, label := range a.Labels {
			s.Labels[label]++
		}
	case a.Label != "":
		s.Labels[a.Label]++
		if c := a.Confidence; c != nil {
			s.confident, s.confidence, s.squares = s.confident+1, s.confidence+*c, s.squares+*c**c
		}
	}
}

// Label answers every row and writes the result to out. Until then the answers
// are kept in a journal beside it, from which a later call goes on.
func (f *File) Label(ctx context.Context, out string, s Settings) (Summary, error) {
	summary := Summary{Labels: map[string]int{}}
	// A dry run finds what the output cannot hold, before anything is paid for.
	w, err := f.copyTo(out, s.Keep, func(sheet.Record) (prompt.Answer, error) { return prompt.Answer{}, ctx.Err() })
	if err != nil {
		return summary, err
	}
	w.Discard()

	j, err := openJournal(out, f.prompt, s.Digest)
	if err != nil {
		return summary, err
	}
	defer j.close()
	if err := f.answerAll(ctx, j, s, &summary); err != nil {
		return summary, err
	}
	j.rewind()
	w, err = f.copyTo(out, s.Keep, func(rec sheet.Record) (prompt.Answer, error) {
		answer, ok := j.next(f.values(rec))
		if !ok {
			return answer, sheet.Errorf("%s changed while it was being labelled: run the command again", f.table.Name)
		}
		return answer, ctx.Err()
	})
	if err == nil && s.Commit != nil {
		defer w.Discard()
		err = s.Commit(w.Commit)
	} else if err == nil {
		err = w.Commit()
	}
	j.done = err == nil
	return summary, err
}

// A task is a row on its way to the journal.
type task struct {
	values prompt.Values
	answer prompt.Answer
	done   chan struct{}
}

// answerAll asks for the rows that the journal lacks, and adds them to it in order.
func (f *File) answerAll(ctx context.Context, j *journal, s Settings, summary *Summary) error {
	compiled, err := f.prompt.Compile()
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	slots := max(s.Concurrency, 1)
	group.SetLimit(slots + 1)
	queue := make(chan *task, 16*slots) // how far others may run ahead of a slow row
	group.Go(func() error { return collect(ctx, queue, j, summary, s.OnProgress) })

	var batch []*task
	_, embeds := embeddingSource(f.prompt)
	start := func() error {
		model, err := withVectors(ctx, s.Model, f.prompt, batch)
		if err != nil {
			return err
		}
		for _, t := range batch {
			select {
			case queue <- t:
				group.Go(func() error { return t.run(ctx, compiled, model) })
			case <-ctx.Done():
				return nil
			}
		}
		batch = nil
		return nil
	}

	var readErr error
	resuming := true
	for rec, err := range f.fitter.Records {
		if readErr = err; err != nil || ctx.Err() != nil {
			break
		}
		t := &task{values: f.values(rec), done: make(chan struct{})}
		if resuming {
			if t.answer, resuming = j.next(t.values); resuming {
				summary.Add(t.answer)
				summary.Resumed++
				continue
			}
		}
		if batch = append(batch, t); !embeds || len(batch) == embedRows {
			if readErr = start(); readErr != nil {
				break
			}
		}
	}
	if readErr == nil && ctx.Err() == nil {
		readErr = start()
	}
	close(queue)
	stopped := context.Cause(ctx)
	if err := group.Wait(); err != nil {
		return err
	}
	return errors.Join(readErr, stopped)
}

func (t *task) hasText() bool {
	return strings.TrimSpace(strings.Join(slices.Collect(maps.Values(t.values)), "")) != ""
}

// run sends a row's requests one after another, since they share a prefix that the server keeps.
func (t *task) run(ctx context.Context, p *prompt.Compiled, model llm.Model) (err error) {
	if !t.hasText() {
		t.answer.Problem = "the row has no text"
	} else if t.answer, err = p.Run(ctx, model, t.values); err != nil && !errors.Is(err, prompt.ErrUnusable) {
		return err
	}
	close(t.done)
	return nil
}

func collect(ctx context.Context, queue <-chan *task, j *journal, summary *Summary, onProgress func(Summary)) error {
	for t := range queue {
		select {
		case <-t.done:
		case <-ctx.Done():
			select {
			case <-t.done: // what was paid for is kept
			default:
				return ctx.Err()
			}
		}
		if err := j.add(t.values, t.answer); err != nil {
			return err
		}
		if summary.Add(t.answer); onProgress != nil {
			onProgress(*summary)
		}
	}
	return nil
}
