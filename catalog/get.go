package catalog

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"github.com/prompttune/prompttune/internal/naming/modelname"
	"github.com/prompttune/prompttune/internal/naming/refs"
	"github.com/prompttune/prompttune/prompt"
)

const selectVersions = `SELECT p.name, p.model, v.number, b.prompt, v.parent_name, v.parent_model, v.parent_number,
	v.move, b.request, v.message, v.task, v.run, v.step, v.created_at, ` + tagsColumn + `,
	(SELECT json_group_array(json_set(score, '$.metrics', json(metrics), '$.created_at', created_at)) FROM scores WHERE version_id = v.id)
	FROM prompts p JOIN versions v ON v.prompt_id = p.id JOIN bodies b ON b.version_id = v.id `

const tagsColumn = `(SELECT json_group_array(tag) FROM tags WHERE prompt_id = v.prompt_id AND number = v.number)`

// selectOne takes a name and a model's key. For the key "" it finds a row only if the name has one model.
const selectOne = selectVersions + `WHERE p.name = ?1 AND p.model_key = CASE WHEN ?2 != '' THEN ?2
	ELSE (SELECT min(model_key) FROM prompts p WHERE name = ?1 AND ` + hasVersions + ` HAVING count(*) = 1) END AND v.number = `

const (
	selectNumber = selectOne + `?3`
	selectTag    = selectOne + `(SELECT number FROM tags WHERE prompt_id = p.id AND tag = ?3)`
)

// Get returns the version that ref names. It fails with [ErrNotFound], with
// [ErrAmbiguous] if the name has several models and neither model nor a tag picks one, or with [ErrInvalid].
func (c *Catalog) Get(ctx context.Context, ref, model string) (Version, error) {
	r, err := refs.Parse(ref)
	if err != nil {
		return Version{}, err
	}
	if r.Tag != "" || r.Number != 0 {
		stmt, which := c.getNumber, any(r.Number)
		if r.Tag != "" {
			stmt, which = c.getTag, r.Tag
		}
		c.db.BeginRead()
		v, err := scanVersion(stmt.QueryRowContext(ctx, r.Name, modelname.Key(model), which))
		c.db.EndRead()
		if !errors.Is(err, sql.ErrNoRows) {
			return v, c.db.Explain(err)
		}
	}
	// Go step by step, which also says which part of a ref is unknown.
	var v Version
	err = c.db.Read(ctx, func(tx *sql.Tx) error {
		l, number, err := locate(ctx, tx, r, model)
		if err == nil {
			v, err = l.version(ctx, tx, number)
		}
		return err
	})
	return v, err
}

// Resolve returns the ID of the version that ref names, and a hash of its prompt,
// without reading the prompt. An app that keeps compiled prompts by that hash
// follows a tag at little cost. It fails as [Catalog.Get] does.
func (c *Catalog) Resolve(ctx context.Context, ref, model string) (id ID, hash string, err error) {
	r, err := refs.Parse(ref)
	if err != nil {
		return id, "", err
	}
	err = c.db.Read(ctx, func(tx *sql.Tx) error {
		l, number, err := locate(ctx, tx, r, model)
		if err != nil {
			return err
		}
		id = ID{l.name, l.model, number}
		return tx.QueryRowContext(ctx, `SELECT hash FROM versions WHERE prompt_id = ? AND number = ?`, l.id, number).Scan(&hash)
	})
	return id, hash, err
}

func (l line) version(ctx context.Context, tx *sql.Tx, number int) (Version, error) {
	return scanVersion(tx.QueryRowContext(ctx, selectVersions+`WHERE p.id = ? AND v.number = ?`, l.id, number))
}

func scanVersion(row interface{ Scan(...any) error }) (Version, error) {
	var v Version
	var body []byte
	err := row.Scan(&v.Name, &v.Model, &v.Number, &body, &v.Parent.Name, &v.Parent.Model, &v.Parent.Number,
		&v.Move, &v.Request, &v.Message, &v.Task, &v.Run, &v.Step, timeColumn{&v.CreatedAt}, jsonColumn{&v.Tags}, jsonColumn{&v.Scores})
	if err == nil {
		err = v.Prompt.UnmarshalJSON(body)
	}
	if errors.Is(err, prompt.ErrNewerFormat) {
		err = errorf(ErrNewerFormat, "%s: %w: upgrade prompttune", v.ID().Ref(), err)
	}
	if err != nil {
		return Version{}, err
	}
	slices.Sort(v.Tags)
	sortScores(v.Scores)
	return v, nil
}
