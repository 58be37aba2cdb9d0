-- Versions that a tuning run stored on its way, and did not end with. A name alone passes over them.
CREATE TABLE interim (
	version_id INTEGER PRIMARY KEY REFERENCES versions ON DELETE CASCADE
) STRICT;
