package catalog

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/prompttune/prompttune/internal/naming/modelname"
	"github.com/prompttune/prompttune/internal/naming/refs"
	"github.com/prompttune/prompttune/prompt"
)

// Add stores v as the newest version of its name and model, and returns it with
// its Number and CreatedAt. Its Tags are ignored: see [Catalog.Tag].
//
// A stored version with the same prompt, and no other Files, is returned instead, with added false,
// if it is the newest, or if v has a Run and it is v's Parent or was returned for
// that Run and Step before. So a run can be replayed. Any new Scores and UsedRows are added to it.
func (c *Catalog) Add(ctx context.Context, v Version) (stored Version, added bool, err error) {
	body, err := encode(v)
	if err != nil {
		return Version{}, false, err
	}
	err = c.db.Write(ctx, func(tx *sql.Tx) error {
		l, last, err := ensureLine(ctx, tx, v.Name, v.Model)
		if err != nil {
			return err
		}
		if v.Number, err = l.findSame(ctx, tx, v, body.hash); err != nil {
			return err
		}
		if other, err := l.hasOtherFiles(ctx, tx, v); err != nil {
			return err
		} else if other {
			v.Number = 0
		}
		if added = v.Number == 0; added {
			v.Number, v.CreatedAt = last+1, now()
			if err := l.insert(ctx, tx, v, body); err != nil {
				return err
			}
		} else if !v.Interim {
			if err := l.setInterim(ctx, tx, v.Number, false); err != nil {
				return err
			}
		}
		if err := cmp.Or(l.noteStep(ctx, tx, v), l.addFiles(ctx, tx, v)); err != nil {
			return err
		}
		inherited, err := recordOf(ctx, tx, v.Parent)
		if err != nil {
			return err
		}
		if err := l.addUsedRows(ctx, tx, v.Number, v.UsedRows, inherited); err != nil {
			return err
		}
		for _, s := range v.Scores {
			s.CreatedAt = now()
			if _, err := l.addScore(ctx, tx, v.Number, s); err != nil {
				return err
			}
		}
		stored, err = l.version(ctx, tx, v.Number)
		return err
	})
	if err != nil {
		return Version{}, false, err
	}
	return stored, added, nil
}

// AddScore adds a score to a version, and sets its time. A score that the
// version has already is not added again.
func (c *Catalog) AddScore(ctx context.Context, id ID, s Score) error {
	return c.db.Write(ctx, func(tx *sql.Tx) error {
		l, number, err := locate(ctx, tx, refs.Ref{Name: id.Name, Number: id.Number}, id.Model)
		if err == nil {
			s.CreatedAt = now()
			_, err = l.addScore(ctx, tx, number, s)
		}
		return err
	})
}

// A body is a prompt as it is stored.
type body struct{ json, hash string }

// encode checks that v can be stored, and returns its prompt's stored form.
func encode(v Version) (body, error) {
	if err := cmp.Or(refs.CheckName(v.Name), checkFiles(v)); err != nil {
		return body{}, err
	}
	if modelname.Key(v.Model) == "" || !refs.Printable(v.Model) {
		return body{}, errorf(ErrInvalid, "%q is no model's name: say which model %s is for", v.Model, v.Name)
	}
	if !utf8.ValidString(v.Prompt.Text) {
		return body{}, errorf(ErrInvalid, "the text of %s is not valid UTF-8: save it as UTF-8", v.Name)
	}
	// Reading it back replaces bytes that are no UTF-8, so that an export and an import keep the hash.
	var readBack prompt.Prompt
	data, err := v.Prompt.MarshalJSON()
	if err == nil {
		err = readBack.UnmarshalJSON(data)
	}
	if err == nil {
		data, err = readBack.MarshalJSON()
	}
	// Format 1 was stored unchecked, and all of it must still be imported.
	var stored struct{ Format int }
	if err == nil && json.Unmarshal(data, &stored) == nil && stored.Format > 1 {
		_, err = readBack.Compile()
	}
	if err != nil {
		return body{}, errorf(ErrInvalid, "the prompt of %s cannot be stored: %w", v.Name, err)
	}
	return body{string(data), fmt.Sprintf("%x", sha256.Sum256(data))}, nil
}

// ensureLine returns the line of a name and model, and the last number that it has used.
func ensureLine(ctx context.Context, tx *sql.Tx, name, model string) (l line, last int, err error) {
	key := modelname.Key(model)
	_, err = tx.ExecContext(ctx, `INSERT INTO prompts (name, model_key, model) VALUES (?, ?, ?) ON CONFLICT DO NOTHING`, name, key, modelname.Canonical(model))
	if err == nil {
		err = tx.QueryRowContext(ctx, `SELECT id, name, model, last_number FROM prompts WHERE name = ? AND model_key = ?`, name, key).Scan(&l.id, &l.name, &l.model, &last)
	}
	return l, last, err
}

// findSame returns the number of the stored version that stands for v, or 0.
func (l line) findSame(ctx context.Context, tx *sql.Tx, v Version, hash string) (number int, err error) {
	parent := 0
	if v.Run != "" && v.Parent.Name == l.name && modelname.Key(v.Parent.Model) == modelname.Key(l.model) {
		parent = v.Parent.Number
	}
	err = tx.QueryRowContext(ctx, `SELECT coalesce(
		(SELECT number FROM steps s CROSS JOIN versions v ON v.id = s.version_id WHERE s.run = ?3 AND s.step = ?4 AND prompt_id = ?1 AND hash = ?2),
		(SELECT number FROM versions WHERE prompt_id = ?1 AND hash = ?2 AND number = ?5),
		(SELECT number FROM versions WHERE prompt_id = ?1 AND hash = ?2 AND number = (SELECT max(number) FROM versions WHERE prompt_id = ?1)),
		0)`, l.id, hash, v.Run, v.Step, parent).Scan(&number)
	return number, err
}

// versionID is the row of a line's version, in a statement whose first two arguments are the line's id and the number.
const versionID = `(SELECT id FROM versions WHERE prompt_id = ?1 AND number = ?2)`

// insert stores v, without its scores and tags, under its own number and time.
func (l line) insert(ctx context.Context, tx *sql.Tx, v Version, b body) error {
	_, _, calibrated := v.Prompt.FittedOn()
	_, err := tx.ExecContext(ctx, `INSERT INTO versions (prompt_id, number, parent_name, parent_model, parent_number,
		move, message, task, run, step, created_at, hash, excerpt, examples, calibrated) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		l.id, v.Number, v.Parent.Name, modelname.Canonical(v.Parent.Model), v.Parent.Number,
		v.Move, v.Message, v.Task, v.Run, v.Step, formatTime(v.CreatedAt), b.hash, excerpt(v.Prompt.Wording()), v.Examples(), calibrated)
	if err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, `INSERT INTO bodies VALUES (`+versionID+`, ?3, ?4, ?5)`, l.id, v.Number, v.Prompt.Wording(), b.json, v.Request); err != nil {
		return err
	}
	if err := l.setInterim(ctx, tx, v.Number, v.Interim); err != nil {
		return err
	}
	return l.useNumber(ctx, tx, v.Number)
}

func (l line) useNumber(ctx context.Context, tx *sql.Tx, number int) error {
	_, err := tx.ExecContext(ctx, `UPDATE prompts SET last_number = ?2 WHERE id = ?1 AND last_number < ?2`, l.id, number)
	return err
}

func (l line) noteStep(ctx context.Context, tx *sql.Tx, v Version) error {
	if v.Run == "" {
		return nil
	}
	_, err := tx.ExecContext(ctx, `INSERT INTO steps VALUES (`+versionID+`, ?3, ?4) ON CONFLICT DO NOTHING`, l.id, v.Number, v.Run, v.Step)
	return err
}

// addScore stores s unless the version has the same score from any time.
func (l line) addScore(ctx context.Context, tx *sql.Tx, number int, s Score) (added bool, err error) {
	if s.Metric == "" || s.trust() < 0 {
		return false, errorf(ErrInvalid, "a score of %s needs a metric, and must be scored on test, validation or training rows, not %q", l.name, s.ScoredOn)
	}
	finite := map[string]float64{}
	maps.Copy(finite, s.Metrics)
	finite[s.Metric] = s.Value
	maps.DeleteFunc(finite, func(_ string, x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) })
	metrics, _ := json.Marshal(finite) // finite numbers cannot fail
	at := s.CreatedAt
	s.Metrics, s.CreatedAt = nil, time.Time{}
	score, err := json.Marshal(s)
	if err != nil {
		return false, errorf(ErrInvalid, "a score of %s cannot be stored: %w", l.name, err)
	}
	result, err := tx.ExecContext(ctx, `INSERT INTO scores (version_id, scored_on, created_at, score, metrics)
		SELECT `+versionID+`, ?3, ?4, ?5, ?6
		WHERE NOT EXISTS (SELECT 1 FROM scores WHERE version_id = `+versionID+` AND score = ?5 AND metrics = ?6)`,
		l.id, number, s.ScoredOn, formatTime(at), string(score), string(metrics))
	if err != nil {
		return false, err
	}
	n, err := result.RowsAffected()
	return n > 0, err
}

// excerpt returns the start of a text, on one line.
func excerpt(text string) string {
	const length = 160
	flat := strings.Join(strings.Fields(text), " ")
	if short := fmt.Sprintf("%.*s", length, flat); short != flat {
		return short + "…"
	}
	return flat
}
