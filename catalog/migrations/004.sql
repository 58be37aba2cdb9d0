-- The user's own files, such as a prompt file, with a version's texts in them.
CREATE TABLE files (
	version_id INTEGER NOT NULL REFERENCES versions ON DELETE CASCADE,
	position   INTEGER NOT NULL,
	name       TEXT NOT NULL,
	kind       TEXT NOT NULL,
	data       BLOB NOT NULL,
	PRIMARY KEY (version_id, position)
) STRICT;
