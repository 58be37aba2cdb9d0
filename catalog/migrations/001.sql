-- Times are UTC, as 2006-01-02T15:04:05.000000Z.

-- A row for each name and model. It outlives its versions, so that no number is used twice.
CREATE TABLE prompts (
	id          INTEGER PRIMARY KEY,
	name        TEXT NOT NULL,
	model_key   TEXT NOT NULL,
	model       TEXT NOT NULL,
	last_number INTEGER NOT NULL DEFAULT 0,
	UNIQUE (name, model_key)
) STRICT;

-- All that a listing needs. The parent may have been deleted.
CREATE TABLE versions (
	id            INTEGER PRIMARY KEY,
	prompt_id     INTEGER NOT NULL REFERENCES prompts,
	number        INTEGER NOT NULL CHECK (number > 0),
	parent_name   TEXT NOT NULL,
	parent_model  TEXT NOT NULL,
	parent_number INTEGER NOT NULL,
	move          TEXT NOT NULL,
	message       TEXT NOT NULL,
	task          TEXT NOT NULL,
	run           TEXT NOT NULL,
	step          INTEGER NOT NULL,
	created_at    TEXT NOT NULL,
	hash          TEXT NOT NULL, -- SHA-256 of bodies.prompt
	excerpt       TEXT NOT NULL,
	examples      INTEGER NOT NULL,
	calibrated    INTEGER NOT NULL,
	UNIQUE (prompt_id, number)
) STRICT;
CREATE INDEX versions_by_time ON versions (prompt_id, created_at);

-- The large parts of a version. The text is also in the prompt; it comes first so that a search reads no further.
CREATE TABLE bodies (
	version_id INTEGER PRIMARY KEY REFERENCES versions ON DELETE CASCADE,
	text       TEXT NOT NULL,
	prompt     TEXT NOT NULL CHECK (json_valid(prompt)),
	request    TEXT NOT NULL
) STRICT;

-- The steps of runs that each version stands for: the one that made it, and any that found it stored already.
CREATE TABLE steps (
	version_id INTEGER NOT NULL REFERENCES versions ON DELETE CASCADE,
	run        TEXT NOT NULL,
	step       INTEGER NOT NULL,
	PRIMARY KEY (version_id, run, step)
) STRICT, WITHOUT ROWID;
CREATE INDEX steps_by_run ON steps (run, step);

CREATE TABLE scores (
	id         INTEGER PRIMARY KEY,
	version_id INTEGER NOT NULL REFERENCES versions ON DELETE CASCADE,
	scored_on  TEXT NOT NULL CHECK (scored_on IN ('test', 'validation', 'training')),
	created_at TEXT NOT NULL,
	score      TEXT NOT NULL CHECK (json_valid(score)), -- without its metrics, which a listing does not need
	metrics    TEXT NOT NULL CHECK (json_valid(metrics))
) STRICT;
CREATE INDEX scores_by_version ON scores (version_id);

CREATE TABLE tags (
	prompt_id INTEGER NOT NULL,
	tag       TEXT NOT NULL,
	number    INTEGER NOT NULL,
	PRIMARY KEY (prompt_id, tag),
	FOREIGN KEY (prompt_id, number) REFERENCES versions (prompt_id, number)
) STRICT, WITHOUT ROWID;
CREATE INDEX tags_by_version ON tags (prompt_id, number);

CREATE TABLE tag_moves (
	id        INTEGER PRIMARY KEY,
	prompt_id INTEGER NOT NULL REFERENCES prompts,
	tag       TEXT NOT NULL,
	number    INTEGER NOT NULL, -- where the tag went; 0 if it was removed
	rollback  INTEGER NOT NULL,
	moved_at  TEXT NOT NULL
) STRICT;
CREATE INDEX tag_moves_by_tag ON tag_moves (prompt_id, tag, moved_at);

-- Enough of a deleted version for an import to give it its own number back.
CREATE TABLE deleted (
	prompt_id  INTEGER NOT NULL REFERENCES prompts,
	number     INTEGER NOT NULL,
	created_at TEXT NOT NULL,
	hash       TEXT NOT NULL,
	PRIMARY KEY (prompt_id, number)
) STRICT, WITHOUT ROWID;
