-- Versions that a tuning run stored on its way, and did not end with. A name alone passes over them.
CREATE TABLE interim (
	version_id INTEGER PRIMARY KEY REFERENCES versions ON DELETE CASCADE
) STRICT;

-- In earlier formats, a run that held rows out gave test scores only as it ended.
INSERT INTO interim SELECT id FROM versions v WHERE run != ''
	AND NOT EXISTS (SELECT 1 FROM scores WHERE version_id = v.id AND scored_on = 'test')
	AND run IN (SELECT run FROM versions JOIN scores ON version_id = versions.id WHERE scored_on = 'validation');
