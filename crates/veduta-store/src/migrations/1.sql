CREATE TABLE runs (
    id TEXT PRIMARY KEY,
    started TEXT NOT NULL,
    request TEXT NOT NULL
);

CREATE TABLE events (
    run TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    position INTEGER NOT NULL,
    time TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (run, position)
);

-- Characters and styles. A later row with the same name replaces an earlier one in use, not on disk.
CREATE TABLE saved (
    name TEXT NOT NULL COLLATE NOCASE,
    body TEXT NOT NULL
);
