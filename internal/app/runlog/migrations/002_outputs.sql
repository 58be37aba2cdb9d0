-- The files that commands wrote, so that each may replace its own and no other.
CREATE TABLE outputs (
    path    TEXT NOT NULL PRIMARY KEY, -- absolute
    command TEXT NOT NULL,
    hash    TEXT NOT NULL -- SHA-256 of the file as it was written
) STRICT, WITHOUT ROWID;
