package catalog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	"github.com/prompttune/prompttune/internal/naming/modelname"
	"github.com/prompttune/prompttune/internal/naming/refs"
	"github.com/prompttune/prompttune/internal/sqlitedb"
)

// A line is the versions of one name and model: a row of the prompts table.
type line struct {
	id          int64
	name, model string
}

func (l line) String() string { return l.name + " for " + l.model }

// hasVersions holds for a row p of prompts unless all its versions were deleted.
const hasVersions = `EXISTS (SELECT 1 FROM versions WHERE prompt_id = p.id)`

// findLines returns a name's line for a model, or all its lines if model is "".
func findLines(ctx context.Context, tx *sql.Tx, name, model string) ([]line, error) {
	lines, err := sqlitedb.All(ctx, tx, func(rows *sql.Rows, l *line) error { return rows.Scan(&l.id, &l.name, &l.model) },
		`SELECT id, name, model FROM prompts p WHERE name = ? AND `+hasVersions+` ORDER BY model_key`, name)
	switch {
	case err != nil:
		return nil, err
	case len(lines) == 0:
		names, err := sqlitedb.Column[string](ctx, tx, selectNames)
		return nil, errors.Join(err, errorf(ErrNotFound, "no prompt is named %q%s", name, suggest(name, "names", names)))
	case model == "":
		return lines, nil
	}
	for _, l := range lines {
		if modelname.Key(l.model) == modelname.Key(model) {
			return []line{l}, nil
		}
	}
	return nil, errorf(ErrNotFound, "%s has no version for the model %s, only for %s", name, model, modelList(lines))
}

// findLine is findLines where one line is needed.
func findLine(ctx context.Context, tx *sql.Tx, name, model string) (line, error) {
	lines, err := findLines(ctx, tx, name, model)
	if err != nil {
		return line{}, err
	}
	if len(lines) > 1 {
		return line{}, errorf(ErrAmbiguous, "%s has versions for several models (%s): name one", name, modelList(lines))
	}
	return lines[0], nil
}

func modelList(lines []line) string {
	models := make([]string, len(lines))
	for i, l := range lines {
		models[i] = l.model
	}
	return strings.Join(models, ", ")
}

// locate returns the line and number that a ref points to, or says why there is none.
func locate(ctx context.Context, tx *sql.Tx, r refs.Ref, model string) (line, int, error) {
	l, err := findLine(ctx, tx, r.Name, model)
	if errors.Is(err, ErrAmbiguous) && r.Tag != "" {
		l, err = followTag(ctx, tx, r.Name, r.Tag)
	}
	if err != nil {
		return l, 0, err
	}
	if r.Tag != "" {
		number, err := l.tagged(ctx, tx, r.Tag)
		if err == nil && number == 0 {
			err = l.unknownTag(ctx, tx, r.Tag)
		}
		return l, number, err
	}
	if r.Number == 0 {
		number, err := l.current(ctx, tx)
		return l, number, err
	}
	var newest, last int
	var exists bool
	err = tx.QueryRowContext(ctx, `SELECT (SELECT max(number) FROM versions WHERE prompt_id = ?1), last_number,
		EXISTS (SELECT 1 FROM versions WHERE prompt_id = ?1 AND number = ?2) FROM prompts WHERE id = ?1`, l.id, r.Number).Scan(&newest, &last, &exists)
	switch {
	case err != nil:
		return l, 0, err
	case exists:
		return l, r.Number, nil
	case r.Number <= last:
		return l, 0, errorf(ErrNotFound, "version %d of %s was deleted; the newest is %d", r.Number, l, newest)
	}
	return l, 0, errorf(ErrNotFound, "%s has no version %d; the newest is %d", l, r.Number, newest)
}

// followTag returns the line that a tag means where no model is named.
func followTag(ctx context.Context, tx *sql.Tx, name, tag string) (line, error) {
	standing, err := standingMoves(ctx, tx, name, tag)
	if err != nil {
		return line{}, err
	}
	if models := standing.holders(); len(models) > 0 {
		return findLine(ctx, tx, name, models[0])
	}
	return line{}, unknownTag(ctx, tx, name, tag)
}

// unknownTag reports a tag that none of a name's models has.
func unknownTag(ctx context.Context, tx *sql.Tx, name, tag string) error {
	tags, err := sqlitedb.Column[string](ctx, tx, `SELECT DISTINCT tag FROM prompts p JOIN tags ON prompt_id = p.id WHERE name = ? ORDER BY tag`, name)
	return errors.Join(err, errorf(ErrNotFound, "%s has no tag %q%s", name, tag, suggest(tag, "tags", tags)))
}

func (l line) unknownTag(ctx context.Context, tx *sql.Tx, tag string) error {
	tags, err := sqlitedb.Column[string](ctx, tx, `SELECT tag FROM tags WHERE prompt_id = ? ORDER BY tag`, l.id)
	return errors.Join(err, errorf(ErrNotFound, "%s has no tag %q%s", l, tag, suggest(tag, "tags", tags)))
}

// suggest ends a sentence about an unknown word with the nearest known one, or
// with all of them if none is near and they are few.
func suggest(word, kind string, known []string) string {
	word = strings.ToLower(word)
	length := utf8.RuneCountInString(word)
	nearest, least := "", max(2, length/3)+1
	for _, candidate := range known {
		folded := strings.ToLower(candidate)
		distance := levenshtein.ComputeDistance(word, folded)
		if length >= 3 && strings.Contains(folded, word) {
			distance = min(distance, 2)
		}
		if distance < least && distance < length {
			nearest, least = candidate, distance
		}
	}
	switch {
	case nearest != "":
		return fmt.Sprintf("; did you mean %q?", nearest)
	case len(known) == 0:
		return "; there are no " + kind + " yet"
	case len(known) <= 8:
		return "; the " + kind + " are: " + strings.Join(known, ", ")
	}
	return ""
}
