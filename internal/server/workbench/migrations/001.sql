CREATE TABLE uploads (
    id    TEXT NOT NULL PRIMARY KEY,
    value TEXT NOT NULL CHECK (json_valid(value))
) STRICT;

-- A job that resumes a run has no upload.
CREATE TABLE jobs (
    id     TEXT NOT NULL PRIMARY KEY,
    upload TEXT REFERENCES uploads ON DELETE CASCADE,
    value  TEXT NOT NULL CHECK (json_valid(value))
) STRICT;

-- What people said of rows, in order. The last word on a row holds.
CREATE TABLE entries (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    upload TEXT NOT NULL REFERENCES uploads ON DELETE CASCADE,
    key    TEXT NOT NULL,
    person TEXT NOT NULL,
    value  TEXT NOT NULL CHECK (json_valid(value)),
    UNIQUE (upload, key, person)
) STRICT;
