package catalog

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"

	"github.com/prompttune/prompttune/internal/naming/modelname"
	"github.com/prompttune/prompttune/internal/sqlitedb"
)

// ImportOptions steer [Catalog.Import]. The zero value works.
type ImportOptions struct {
	// DryRun reports what would change, and changes nothing.
	DryRun bool
	// Models maps a model's name in the snapshot to the one to store its versions under.
	Models map[string]string
}

// An ImportReport says what [Catalog.Import] did.
type ImportReport struct {
	// Added lists the new versions, and Present counts those that the catalog had already.
	Added   []ID `json:"added"`
	Present int  `json:"present"`
	// Renumbered lists the added versions whose number was taken.
	Renumbered []Renumbering `json:"renumbered"`
	// Scores counts the scores added to versions that were present.
	Scores int `json:"scores"`
	// TagsMoved lists the tags that changed. TagsKept lists moves that were not
	// made, because the tag was moved in this catalog later.
	TagsMoved []TagMove `json:"tags_moved"`
	TagsKept  []TagMove `json:"tags_kept"`
}

// A Renumbering gives an imported version's ID, and the number that it had in the snapshot.
type Renumbering struct {
	ID
	Was int `json:"was"`
}

var errDryRun = errors.New("dry run")

// Import merges a snapshot into the catalog, all of it or nothing. It deletes no version.
//
// A version with the prompt and the time of a stored one is that version,
// whatever its number, so a second import adds nothing. Any other keeps its
// number if that is above all used so far, and else takes the next; parents and
// tags follow it. A deleted version comes back under its own number. A tag ends
// where its latest move, in either copy, took it. A version with the number and the time
// of a stored one, but another prompt, has been edited, and is refused with [ErrInvalid].
func (c *Catalog) Import(ctx context.Context, s Snapshot, opts ImportOptions) (ImportReport, error) {
	im := &importer{
		models: map[string]string{}, places: map[ID]place{}, claimed: map[place]bool{},
		report: ImportReport{Added: []ID{}, Renumbered: []Renumbering{}, TagsMoved: []TagMove{}, TagsKept: []TagMove{}},
	}
	for from, to := range opts.Models {
		im.models[modelname.Key(from)] = to
	}
	err := c.db.Write(ctx, func(tx *sql.Tx) error {
		im.tx = tx
		if err := im.merge(ctx, s); err != nil || !opts.DryRun {
			return err
		}
		return errDryRun
	})
	if err != nil && !errors.Is(err, errDryRun) {
		return ImportReport{}, err
	}
	return im.report, nil
}

type importer struct {
	tx     *sql.Tx
	models map[string]string // by key
	// places says where each of the snapshot's versions is in the catalog, by its folded ID.
	places  map[ID]place
	claimed map[place]bool
	report  ImportReport
}

// A place is a version's line and number in the catalog.
type place struct {
	line
	number int
}

func (p place) versionID() ID { return ID{p.name, p.model, p.number} }

func (id ID) folded() ID { return ID{id.Name, modelname.Key(id.Model), id.Number} }

// An arrival is a version of the snapshot with its place.
type arrival struct {
	Version
	body    body
	place   place
	present bool
}

func (im *importer) model(name string) string { return cmp.Or(im.models[modelname.Key(name)], name) }

func (im *importer) merge(ctx context.Context, s Snapshot) error {
	versions := slices.Clone(s.Versions)
	slices.SortStableFunc(versions, func(a, b Version) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(modelname.Key(a.Model), modelname.Key(b.Model)), cmp.Compare(a.Number, b.Number))
	})
	// Every version needs its place before any is stored: a parent may come after its child.
	arrivals := make([]arrival, len(versions))
	for i, v := range versions {
		arrivals[i].Version = v
		if err := im.findPlace(ctx, &arrivals[i]); err != nil {
			return err
		}
	}
	for _, a := range arrivals {
		if err := im.checkNotEdited(ctx, a); err != nil {
			return err
		}
	}
	for _, a := range arrivals {
		if err := im.store(ctx, a); err != nil {
			return err
		}
	}
	for _, id := range s.Retired {
		l, _, err := ensureLine(ctx, im.tx, id.Name, im.model(id.Model))
		if err == nil {
			err = l.useNumber(ctx, im.tx, min(id.Number, maxNumber))
		}
		if err != nil {
			return err
		}
	}
	return im.mergeTags(ctx, arrivals, s.TagMoves)
}

// maxNumber leaves room to count on from an imported number, on any platform.
const maxNumber = 1_000_000_000

func (im *importer) findPlace(ctx context.Context, a *arrival) (err error) {
	v := a.Version
	v.Model = im.model(v.Model)
	if a.body, err = encode(v); err != nil {
		return err
	}
	if v.Number < 1 || v.Number > maxNumber {
		return errorf(ErrInvalid, "%s cannot be imported: a version's number is from 1 to %d", v.ID().Ref(), maxNumber)
	}
	l, last, err := ensureLine(ctx, im.tx, v.Name, v.Model)
	if err != nil {
		return err
	}
	a.place = place{l, max(v.Number, last+1)}
	known, err := im.findKnown(ctx, a)
	if err != nil {
		return err
	}
	if !known && a.place.number != v.Number {
		im.report.Renumbered = append(im.report.Renumbered, Renumbering{a.place.versionID(), v.Number})
	}
	if _, repeated := im.places[a.ID().folded()]; !repeated {
		im.places[a.ID().folded()] = a.place
	}
	im.claimed[a.place] = true
	return l.useNumber(ctx, im.tx, a.place.number)
}

// findKnown gives a the place of the stored or deleted version that it is, if there is one.
func (im *importer) findKnown(ctx context.Context, a *arrival) (bool, error) {
	type match struct {
		number  int
		present bool
	}
	const same = ` WHERE prompt_id = ?1 AND created_at = ?2 AND hash = ?3 `
	matches, err := sqlitedb.All(ctx, im.tx, func(rows *sql.Rows, m *match) error { return rows.Scan(&m.number, &m.present) },
		`SELECT number, 1 FROM versions`+same+`UNION ALL SELECT number, 0 FROM deleted`+same+`ORDER BY 1, 2 DESC`,
		a.place.id, formatTime(a.CreatedAt), a.body.hash)
	for _, m := range matches {
		if p := (place{a.place.line, m.number}); !im.claimed[p] {
			a.place, a.present = p, m.present
			return true, nil
		}
	}
	return false, err
}

// checkNotEdited refuses a changed copy of a stored version, whose scores and tags would pass for the new prompt's.
func (im *importer) checkNotEdited(ctx context.Context, a arrival) error {
	if a.present || a.CreatedAt.IsZero() || im.claimed[place{a.place.line, a.Number}] {
		return nil
	}
	var edited bool
	err := im.tx.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM versions WHERE prompt_id = ? AND number = ? AND created_at = ? AND hash != ?)`,
		a.place.id, a.Number, formatTime(a.CreatedAt), a.body.hash).Scan(&edited)
	if edited {
		return errorf(ErrInvalid, "the prompt of %s was edited in the file, and a version never changes: undo the edit, store it as a new version with "+
			"\"prompttune add %s --from %[1]s --prompt-file FILE\", and export again", a.ID().Ref(), a.Name)
	}
	return err
}

func (im *importer) store(ctx context.Context, a arrival) error {
	v, l := a.Version, a.place.line
	v.Number = a.place.number
	if parent, ok := im.places[v.Parent.folded()]; ok {
		v.Parent = parent.versionID()
	}
	if a.present {
		if im.report.Present++; !v.Interim { // its run has ended since the last import
			if err := l.setInterim(ctx, im.tx, v.Number, false); err != nil {
				return err
			}
		}
	} else {
		if err := l.insert(ctx, im.tx, v, a.body); err != nil {
			return err
		}
		if err := l.noteStep(ctx, im.tx, v); err != nil {
			return err
		}
		im.report.Added = append(im.report.Added, a.place.versionID())
	}
	if err := cmp.Or(l.addUsedRows(ctx, im.tx, v.Number, v.UsedRows), l.addFiles(ctx, im.tx, v)); err != nil {
		return err
	}
	for _, s := range v.Scores {
		added, err := l.addScore(ctx, im.tx, v.Number, s)
		if err != nil {
			return err
		}
		if added && a.present {
			im.report.Scores++
		}
	}
	return nil
}
