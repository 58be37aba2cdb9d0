// Package aimu reads a prompt catalog of the Python package aimu.
package aimu

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/naming/modelname"
	"github.com/prompttune/prompttune/internal/sqlitedb"
	"github.com/prompttune/prompttune/prompt"
)

// unknownModel stands in for a row that names none.
const unknownModel = "unknown"

// A row is one of aimu's prompts, with "" or 0 for NULL.
type row struct {
	id, parent, version                                        int
	name, model, text, mutation, reasoning, metrics, createdAt string
}

// The casts keep the driver from reading times, and take whatever type a column holds.
const selectRows = `SELECT id, coalesce(CAST(parent_id AS INTEGER), 0), coalesce(CAST(version AS INTEGER), 0),
	coalesce(name, ''), coalesce(model_id, ''), coalesce(prompt, ''), coalesce(mutation_prompt, ''), coalesce(reasoning_prompt, ''),
	coalesce(CAST(metrics AS TEXT), ''), coalesce(CAST(created_at AS TEXT), '') FROM prompts`

func query(ctx context.Context, path, clause string) ([]row, error) {
	db, err := sqlitedb.OpenForeign(path)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	return sqlitedb.All(ctx, db, func(rows *sql.Rows, r *row) error {
		return rows.Scan(&r.id, &r.parent, &r.version, &r.name, &r.model, &r.text, &r.mutation, &r.reasoning, &r.metrics, &r.createdAt)
	}, selectRows+clause)
}

// IsCatalog reports whether the file at path is a catalog of aimu's.
func IsCatalog(ctx context.Context, path string) bool {
	_, err := query(ctx, path, " LIMIT 0")
	return err == nil
}

// Read returns every row of the catalog at path as a version, with warnings about
// what had to be changed. It leaves the file as it is.
func Read(ctx context.Context, path string) (s catalog.Snapshot, warnings []string, err error) {
	rows, err := query(ctx, path, " ORDER BY id")
	if err != nil {
		return s, nil, err
	}
	// aimu takes the highest version for the newest, and NULL for the lowest.
	slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(a.version, b.version) })
	ids := map[int]catalog.ID{}
	last := map[[2]string]int{}
	for _, r := range rows {
		v, remarks := r.toVersion()
		key := [2]string{v.Name, modelname.Key(v.Model)}
		v.Number = max(r.version, last[key]+1)
		if v.Number != r.version {
			remarks = append(remarks, fmt.Sprintf("its version is missing or taken, so it is read as %s", v.ID().Ref()))
		}
		for _, remark := range remarks {
			warnings = append(warnings, fmt.Sprintf("row %d: %s", r.id, remark))
		}
		last[key], ids[r.id] = v.Number, v.ID()
		s.Versions = append(s.Versions, v)
	}
	for i, r := range rows {
		parent, ok := ids[r.parent]
		if ok && r.parent != r.id {
			s.Versions[i].Parent = parent
		} else if r.parent != 0 {
			warnings = append(warnings, fmt.Sprintf("row %d: its parent, row %d, is no other row of the file, so it has none", r.id, r.parent))
		}
	}
	return s, warnings, nil
}

func (r row) toVersion() (v catalog.Version, remarks []string) {
	text, ok := fromFormatString(strings.ToValidUTF8(r.text, "\ufffd"))
	if !ok {
		remarks = append(remarks, "its text is no format string that aimu could fill with {content} alone, so it is kept as it is")
	}
	v = catalog.Version{
		Name: clean(strings.ReplaceAll(r.name, "@", "-"), "unnamed"), Model: clean(r.model, unknownModel), Prompt: prompt.Prompt{Text: text},
		Request: r.mutation, Message: fmt.Sprintf("imported from aimu, row %d", r.id), CreatedAt: parseTime(r.createdAt),
	}
	if v.Name != r.name {
		remarks = append(remarks, fmt.Sprintf("%q cannot be a name, so it is %q", r.name, v.Name))
	}
	if r.reasoning != "" {
		v.Request = strings.TrimPrefix(v.Request+"\n\nReasoning prompt:\n"+r.reasoning, "\n\n")
	}
	metrics, ok := parseMetrics(r.metrics)
	if !ok {
		remarks = append(remarks, "its metrics are no JSON object, and are left out")
	}
	if len(metrics) > 0 {
		metric := objective(metrics)
		v.Scores = []catalog.Score{{Metric: metric, Value: metrics[metric], ScoredOn: catalog.OnTraining, Metrics: metrics, CreatedAt: v.CreatedAt}}
	}
	return v, remarks
}

// clean returns s as a catalog can store it for a name, or else blank.
func clean(s, blank string) string {
	s = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, s)
	return cmp.Or(strings.TrimSpace(fmt.Sprintf("%.200s", s)), blank)
}

// objective returns the metric that aimu's tuners climb.
func objective(metrics map[string]float64) string {
	for _, name := range []string{"score", "accuracy"} {
		if _, ok := metrics[name]; ok {
			return name
		}
	}
	return slices.Min(slices.Collect(maps.Keys(metrics)))
}

// ModelWarnings warns of each model in a snapshot that cannot be called by its
// name, unless mapped has a better one.
func ModelWarnings(s catalog.Snapshot, mapped map[string]string) []string {
	var warnings []string
	for _, v := range s.Versions {
		cause := "aimu's tuners store only the first letter of a model's id"
		if v.Model == unknownModel {
			cause = "aimu stored no model for them"
		} else if utf8.RuneCountInString(v.Model) > 1 {
			continue
		}
		if _, ok := mapped[v.Model]; !ok {
			warnings = append(warnings, fmt.Sprintf("some versions are for the model %q, because %s: import with --map-model %s=MODEL to store them under the real one", v.Model, cause, v.Model))
		}
	}
	slices.Sort(warnings)
	return slices.Compact(warnings)
}
