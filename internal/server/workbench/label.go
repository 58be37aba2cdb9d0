package workbench

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app/label/labelling"
	"github.com/prompttune/prompttune/internal/errkind"
	"github.com/prompttune/prompttune/tuner"
)

// A Turn is what one person sees of the labelling of an upload.
type Turn struct {
	File *labelling.File
	// Preparing is set until the rows are embedded, and then nothing below it is.
	Preparing *tuner.Progress
	Note      string
	// Pick is the person's row. It is nil if none is left for them.
	Pick *labelling.Pick
	// Labels are the file's, and then the others in the order of their first use.
	Labels  []string
	Answers labelling.Answers
	// Given counts the rows that were labelled here, and Others the people who hold a row now.
	Given, Others int
	// Last is the person's latest entry, if any, and LastRow its row.
	Last    *Entry
	LastRow labelling.Row
	Curve   []labelling.Estimate
}

// Turn gives a person a row to label: the same one until they answer, and not one that another holds.
func (w *Workbench) Turn(ctx context.Context, u Upload, person string) (Turn, error) {
	d, err := w.deskOf(u)
	if err != nil {
		return Turn{}, err
	}
	select { // a small file is ready at once
	case <-d.ready:
	case <-time.After(time.Second):
	}
	t, pool, entries, err := w.handOut(ctx, u, d, person)
	if pool == nil || err != nil {
		return t, err
	}
	t.Answers, t.Labels, t.Given = overlay(d.file.Answers, entries), slices.Clone(d.file.Labels), countLabelled(entries)
	var order []string
	for _, e := range entries {
		for _, label := range e.Labels {
			if !slices.Contains(t.Labels, label) {
				t.Labels = append(t.Labels, label)
			}
		}
		if e.Pick != "" {
			order = append(order, e.Key)
		}
		if e.Person == person {
			t.Last, t.LastRow = &e, d.rows[e.Key]
		}
	}
	if t.Pick != nil {
		t.Pick.Suggestion = pool.Guess(t.Answers, t.Pick.Key)
	}
	const points = 12
	t.Curve = pool.Curve(t.Answers, order, points)
	return t, nil
}

// handOut does the part of a turn that needs the desk to itself.
func (w *Workbench) handOut(ctx context.Context, u Upload, d *desk, person string) (t Turn, _ *labelling.Pool, entries []Entry, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if t.File, t.Note = d.file, d.note; d.pool == nil {
		t.Preparing = new(d.progress)
		return t, nil, nil, nil
	}
	if entries, err = w.entries(ctx, u); err == nil {
		t.Pick, err = d.next(person, entries)
	}
	if t.Others = len(d.held); t.Pick != nil {
		t.Others--
	}
	return t, d.pool, entries, err
}

// Label stores a person's entry for a row of a [Turn]. Its labels are as they were typed.
func (w *Workbench) Label(ctx context.Context, u Upload, e Entry) error {
	d, err := w.deskOf(u)
	if err != nil {
		return err
	}
	if _, ok := d.rows[e.Key]; !ok || !slices.Contains([]string{labelling.Random, labelling.Typical, labelling.Unsure}, e.Pick) {
		return errkind.Errorf(ErrConflict, "the answer was not saved, since its row is none of those to label: the file's columns may have changed")
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	entries, err := w.entries(ctx, u)
	if err == nil && e.Labels != nil {
		e.Labels, err = spell(d.file, e.Labels, overlay(d.file.Answers, entries))
	}
	if err == nil {
		err = w.addEntry(ctx, u, e)
	}
	if err == nil && d.held[e.Person].Key == e.Key {
		delete(d.held, e.Person)
	}
	return err
}

// spell returns typed labels as the file and the answers spell them, once each.
func spell(f *labelling.File, typed []string, answers labelling.Answers) ([]string, error) {
	const mostLabels, mostBytes = 100, 200
	if len(typed) != 1 && !f.Several {
		return nil, invalidf("a row takes one label: choose one, or type a new one")
	} else if len(typed) > mostLabels {
		return nil, invalidf("a row takes at most %d labels", mostLabels)
	}
	labels := []string{}
	for _, text := range typed {
		answers[""] = labelling.Answer{Labels: labels} // so that two spellings in one row become one label
		label, err := f.Spell(text, answers)
		switch {
		case err != nil:
			return nil, err
		case !f.Several && strings.ContainsAny(label, ",;|，；、") && !slices.Contains(f.Labels, label):
			return nil, invalidf("%.60q looks like several labels, and a row takes one: choose one, name it without a comma, semicolon or bar, or allow several labels for a row", label)
		case len(label) > mostBytes && !slices.Contains(f.Labels, label):
			return nil, invalidf("the label %.40q… is too long: a new one may have %d bytes", label, mostBytes)
		case !slices.Contains(labels, label):
			labels = append(labels, label)
		}
	}
	return labels, nil
}

// Undo takes back a person's entry for a row, and gives them that row again.
func (w *Workbench) Undo(ctx context.Context, u Upload, person, key string) error {
	d, err := w.deskOf(u)
	if err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	entries, err := w.entries(ctx, u)
	i := slices.IndexFunc(entries, func(e Entry) bool { return e.Person == person && e.Key == key })
	if i < 0 {
		return err // it is undone already
	}
	if h, ok := d.held[person]; ok {
		d.picked = slices.Insert(d.picked, 0, h.Pick)
	}
	d.held[person] = hold{labelling.Pick{Row: d.rows[key], Answer: labelling.Answer{Pick: entries[i].Pick}}, time.Now()}
	return w.exec(ctx, `DELETE FROM entries WHERE upload = ? AND key = ? AND person = ?`, u.ID, key, person)
}

// AllowSeveral says whether a row of an upload may have any number of labels. Those given so far stay.
func (w *Workbench) AllowSeveral(ctx context.Context, u Upload, allow bool) error {
	if allow {
		u.Options.Task = dataset.Multilabel
		return w.save(ctx, u)
	}
	entries, err := w.entries(ctx, u)
	if err != nil {
		return err
	}
	err = w.withLabels(u, func(f *labelling.File) error {
		if !oneEach(overlay(f.Answers, entries)) {
			return errkind.Errorf(ErrConflict, "some rows of %s have no label or several, so it cannot take just one for each", u.Name)
		}
		return nil
	})
	if err != nil {
		return err
	}
	u.Options.Task = dataset.Multiclass
	return w.save(ctx, u)
}

// OneEach reports that no row so far needs more than one label, or none.
func (t Turn) OneEach() bool { return oneEach(t.Answers) }

func oneEach(answers labelling.Answers) bool {
	for _, answer := range answers {
		if answer.Labels != nil && len(answer.Labels) != 1 {
			return false
		}
	}
	return true
}
