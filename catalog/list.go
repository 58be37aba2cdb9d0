package catalog

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/prompttune/prompttune/internal/naming/modelname"
	"github.com/prompttune/prompttune/internal/sqlitedb"
	"github.com/prompttune/prompttune/internal/text/grade"
)

// A Summary is a [Version] without its large parts.
type Summary struct {
	ID
	Parent  ID     `json:"parent,omitzero"`
	Move    string `json:"move,omitempty"`
	Message string `json:"message,omitempty"`
	Task    string `json:"task,omitempty"`
	Run     string `json:"run,omitempty"`
	// Interim is as [Version.Interim].
	Interim bool `json:"interim,omitempty"`
	// Excerpt is the start of the prompt's text, on one line.
	Excerpt    string `json:"excerpt"`
	Examples   int    `json:"examples"`
	Calibrated bool   `json:"calibrated"`
	// Score is [Version.Score] without its Metrics and Answers.
	Score     *Score    `json:"score"`
	Tags      []string  `json:"tags"`
	CreatedAt time.Time `json:"created_at"`
}

const summaryColumns = `p.name, p.model, v.number, v.parent_name, v.parent_model, v.parent_number,
	v.move, v.message, v.task, v.run, v.excerpt, v.examples, v.calibrated, v.created_at, ` + tagsColumn + `,
	(SELECT json_set(json_remove(score, '$.answers'), '$.created_at', created_at) FROM scores WHERE version_id = v.id
		ORDER BY scored_on = 'test' DESC, scored_on = 'validation' DESC, created_at DESC, id DESC LIMIT 1)`

// summaries returns the versions v, of lines p, that an SQL clause picks.
func summaries(ctx context.Context, tx *sql.Tx, clause string, args ...any) ([]Summary, error) {
	interim, err := isInterim(ctx, tx)
	if err != nil {
		return nil, err
	}
	return sqlitedb.All(ctx, tx, scanSummary, `SELECT `+summaryColumns+`, `+interim+` FROM prompts p JOIN versions v ON v.prompt_id = p.id `+clause, args...)
}

func scanSummary(rows *sql.Rows, s *Summary) error {
	err := rows.Scan(&s.Name, &s.Model, &s.Number, &s.Parent.Name, &s.Parent.Model, &s.Parent.Number,
		&s.Move, &s.Message, &s.Task, &s.Run, &s.Excerpt, &s.Examples, &s.Calibrated, timeColumn{&s.CreatedAt}, jsonColumn{&s.Tags}, jsonColumn{&s.Score}, &s.Interim)
	slices.Sort(s.Tags)
	return err
}

// History returns the versions of a name for a model, newest first. If model is
// "", it returns them for each of the name's models in turn.
func (c *Catalog) History(ctx context.Context, name, model string) (versions []Summary, err error) {
	err = c.db.Read(ctx, func(tx *sql.Tx) error {
		if _, err := findLines(ctx, tx, name, model); err != nil {
			return err
		}
		versions, err = summaries(ctx, tx, `WHERE p.name = ? AND ? IN ('', p.model_key) ORDER BY p.model_key, v.number DESC`, name, modelname.Key(model))
		return err
	})
	return versions, err
}

// An Entry sums up the versions of one name and model.
type Entry struct {
	Name     string `json:"name"`
	Model    string `json:"model"`
	Versions int    `json:"versions"`
	// Newest is the version that the name alone means.
	Newest Summary `json:"newest"`
	// Best has the highest score, or is nil if no version has one. Only like
	// scores compete: test scores if there are any, else validation scores, else
	// training scores; and of those, the ones with the metric and scorer of the latest.
	// Once versions of different runs have been scored on the latest's data, only that data counts.
	Best *Summary `json:"best"`
	// Tags maps each tag to a version's number.
	Tags map[string]int `json:"tags"`
	// Superseded lists those of the tags that have since moved on another model. They hold only for callers that name this one.
	Superseded []string `json:"superseded_tags,omitempty"`
	// Match is the newest version that a search found, and nil without a search.
	Match *Summary `json:"match,omitempty"`
}

// List returns an entry for each name and model, in order. If search is not blank, it returns those
// with a version that has each of its words, in any case and order, in its name, message, text, labels or fields.
func (c *Catalog) List(ctx context.Context, search string) ([]Entry, error) {
	entries := []Entry{}
	err := c.db.Read(ctx, func(tx *sql.Tx) error {
		versions, err := summaries(ctx, tx, `ORDER BY p.name, p.model_key, v.number`)
		if err != nil {
			return err
		}
		for start, end := 0, 1; start < len(versions); end++ {
			if end == len(versions) || versions[end].Name != versions[start].Name || versions[end].Model != versions[start].Model {
				entries, start = append(entries, newEntry(versions[start:end])), end
			}
		}
		if err := markSuperseded(ctx, tx, entries); err != nil || strings.TrimSpace(search) == "" {
			return err
		}
		found, err := searchVersions(ctx, tx, search)
		matches := map[ID]*Summary{}
		for i, v := range versions {
			if found[v.ID] {
				matches[ID{Name: v.Name, Model: v.Model}] = &versions[i]
			}
		}
		for i, e := range entries {
			entries[i].Match = matches[ID{Name: e.Name, Model: e.Model}]
		}
		entries = slices.DeleteFunc(entries, func(e Entry) bool { return e.Match == nil })
		return err
	})
	return entries, err
}

// markSuperseded takes entries in order of name.
func markSuperseded(ctx context.Context, tx *sql.Tx, entries []Entry) error {
	for i, e := range entries {
		if (i == 0 || entries[i-1].Name != e.Name) && (i+1 == len(entries) || entries[i+1].Name != e.Name) {
			continue
		}
		for _, tag := range slices.Sorted(maps.Keys(e.Tags)) {
			if followed, err := followTag(ctx, tx, e.Name, tag); err != nil {
				return err
			} else if followed.model != e.Model {
				entries[i].Superseded = append(entries[i].Superseded, tag)
			}
		}
	}
	return nil
}

// newEntry sums up one line's versions, which come oldest first.
func newEntry(versions []Summary) Entry {
	e := Entry{Name: versions[0].Name, Model: versions[0].Model, Versions: len(versions), Newest: versions[0], Tags: map[string]int{}, Best: best(versions)}
	for _, v := range versions {
		for _, tag := range v.Tags {
			e.Tags[tag] = v.Number
		}
		if !v.Interim || e.Newest.Interim {
			e.Newest = v
		}
	}
	return e
}

// best returns [Entry.Best] of a line's versions, which are in order.
func best(versions []Summary) *Summary {
	var latest *Score
	for _, v := range versions {
		if s := v.Score; s != nil && (latest == nil || s.trust() > latest.trust() ||
			s.trust() == latest.trust() && !s.CreatedAt.Before(latest.CreatedAt)) {
			latest = s
		}
	}
	rivals := slices.DeleteFunc(slices.Clone(versions), func(v Summary) bool {
		s := v.Score
		return s == nil || s.ScoredOn != latest.ScoredOn || s.Metric != latest.Metric || s.Scorer != latest.Scorer
	})
	sameData := slices.DeleteFunc(slices.Clone(rivals), func(v Summary) bool { return v.Score.DataHash != latest.DataHash })
	if slices.ContainsFunc(sameData, func(v Summary) bool { return v.Run == "" || v.Run != sameData[0].Run }) {
		rivals = sameData
	}
	var best *Summary
	for _, v := range rivals {
		if best == nil || grade.Merit(v.Score.Metric, v.Score.Value-best.Score.Value) >= 0 {
			best = &v
		}
	}
	return best
}

// searchVersions returns the versions that match. It compares in Go, because SQLite knows the case of ASCII only.
func searchVersions(ctx context.Context, tx *sql.Tx, search string) (map[ID]bool, error) {
	words := strings.Fields(strings.ToLower(search))
	found := map[ID]bool{}
	_, err := sqlitedb.All(ctx, tx, func(rows *sql.Rows, _ *struct{}) error {
		var id ID
		var message, text string
		var parts [3][]struct{ Name, Description, Content string } // labels, fields and chat messages
		err := rows.Scan(&id.Name, &id.Model, &id.Number, &message, &text, jsonColumn{&parts})
		all := []string{id.Name, message, text}
		for _, part := range slices.Concat(parts[:]...) {
			all = append(all, part.Name, part.Description, part.Content)
		}
		text = strings.ToLower(strings.Join(all, " "))
		found[id] = !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
		return err
	}, `SELECT p.name, p.model, v.number, v.message, b.text, json_extract(b.prompt, '$.labels', '$.fields', '$.turns')
		FROM prompts p JOIN versions v ON v.prompt_id = p.id JOIN bodies b ON b.version_id = v.id`)
	return found, err
}

const selectNames = `SELECT DISTINCT name FROM prompts p WHERE ` + hasVersions + ` ORDER BY name`

// Names returns the names in the catalog, in order.
func (c *Catalog) Names(ctx context.Context) ([]string, error) {
	return c.column(ctx, selectNames)
}

// Models returns the models that a name has versions for, in order. For the name "", it returns all.
func (c *Catalog) Models(ctx context.Context, name string) ([]string, error) {
	return c.column(ctx, `SELECT min(model) FROM prompts p WHERE ? IN ('', name) AND `+hasVersions+` GROUP BY model_key ORDER BY model_key`, name)
}

func (c *Catalog) column(ctx context.Context, query string, args ...any) (values []string, err error) {
	err = c.db.Read(ctx, func(tx *sql.Tx) error {
		values, err = sqlitedb.Column[string](ctx, tx, query, args...)
		return err
	})
	return values, err
}
