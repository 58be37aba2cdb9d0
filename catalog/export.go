package catalog

import (
	"context"
	"database/sql"

	"github.com/prompttune/prompttune/internal/sqlitedb"
)

// A Snapshot is what a catalog holds, as plain values.
type Snapshot struct {
	// Versions and TagMoves are in order of name and model, then oldest first.
	Versions []Version
	TagMoves []TagMove
	// Retired has the highest number that a name and model has used, where that version was deleted.
	Retired []ID
}

// Export returns everything in the catalog, as it was at one moment.
func (c *Catalog) Export(ctx context.Context) (s Snapshot, err error) {
	err = c.db.Read(ctx, func(tx *sql.Tx) error {
		s.Versions, err = sqlitedb.All(ctx, tx, func(rows *sql.Rows, v *Version) (err error) {
			*v, err = scanVersion(rows)
			return err
		}, selectVersions+`ORDER BY p.name, p.model_key, v.number`)
		if err != nil {
			return err
		}
		listed, err := summaries(ctx, tx, `ORDER BY p.name, p.model_key, v.number`)
		if err != nil {
			return err
		}
		for i, v := range s.Versions {
			s.Versions[i].Interim = listed[i].Interim
			if s.Versions[i].UsedRows, err = recordOf(ctx, tx, v.ID()); err != nil {
				return err
			}
			if s.Versions[i].Files, err = filesOf(ctx, tx, v.ID()); err != nil {
				return err
			}
		}
		s.Retired, err = sqlitedb.All(ctx, tx, func(rows *sql.Rows, id *ID) error { return rows.Scan(&id.Name, &id.Model, &id.Number) },
			`SELECT name, model, last_number FROM prompts p WHERE last_number > (SELECT max(number) FROM versions WHERE prompt_id = p.id) ORDER BY name, model_key`)
		if err != nil {
			return err
		}
		s.TagMoves, err = sqlitedb.All(ctx, tx, scanTagMove, selectTagMoves+`WHERE `+hasVersions+orderTagMoves)
		return err
	})
	return s, err
}
