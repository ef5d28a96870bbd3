-- Times are seconds since 1970. `seq` orders the lists and is their cursor.

-- A dataset's contents, its description included, lie in datasets/<id>/ and go with that folder.
CREATE TABLE datasets (
    seq     INTEGER PRIMARY KEY AUTOINCREMENT,
    id      TEXT NOT NULL UNIQUE,
    name    TEXT,
    created REAL NOT NULL
);

-- Outlives a name's models, so that a version's number is never used again.
CREATE TABLE names (
    name         TEXT PRIMARY KEY,
    last_version INTEGER NOT NULL
) WITHOUT ROWID;

-- A model is also its job. Large values lie in other tables, so that progress is cheap to write.
CREATE TABLE models (
    seq                INTEGER PRIMARY KEY AUTOINCREMENT,
    id                 TEXT NOT NULL UNIQUE,
    name               TEXT NOT NULL REFERENCES names,
    version            INTEGER NOT NULL,
    status             TEXT NOT NULL
                       CHECK (status IN ('queued', 'running', 'ready', 'failed', 'cancelled')),
    dataset            TEXT,  -- no foreign key: a model outlives its datasets
    validation_dataset TEXT,
    pruned_from        TEXT,
    request            TEXT,  -- JSON, as it was sent; null for an import
    effective_request  TEXT,  -- JSON, with what `like` added
    plan               TEXT NOT NULL DEFAULT '{}',  -- JSON: what is known before training
    error              TEXT,  -- JSON, a problem
    stage              TEXT NOT NULL,
    fraction           REAL NOT NULL DEFAULT 0,
    deaths             INTEGER NOT NULL DEFAULT 0,  -- attempts that ended with their process
    worker             TEXT,
    lease_until        REAL,
    created            REAL NOT NULL,
    started            REAL,
    finished           REAL,
    UNIQUE (name, version)
);
CREATE INDEX models_by_status ON models (status, seq);
CREATE INDEX models_by_name ON models (name, seq);

-- Written once, in the transaction that makes the model ready.
CREATE TABLE documents (
    model    TEXT PRIMARY KEY REFERENCES models (id) ON DELETE CASCADE,
    summary  BLOB NOT NULL,  -- JSON
    document BLOB NOT NULL
);

CREATE TABLE aliases (
    name    TEXT NOT NULL,
    alias   TEXT NOT NULL,
    model   TEXT NOT NULL REFERENCES models (id),
    updated REAL NOT NULL,
    PRIMARY KEY (name, alias)
) WITHOUT ROWID;
CREATE INDEX aliases_by_model ON aliases (model);

-- Revoked keys stay, so that a later start can tell that it is not the first.
CREATE TABLE keys (
    id      TEXT PRIMARY KEY,
    digest  BLOB NOT NULL UNIQUE,
    role    TEXT NOT NULL CHECK (role IN ('admin', 'predict')),
    name    TEXT,
    created REAL NOT NULL,
    revoked REAL
);

CREATE TABLE receipts (
    idempotency_key TEXT PRIMARY KEY,
    fingerprint     BLOB NOT NULL,
    resource        TEXT NOT NULL,
    created         REAL NOT NULL
) WITHOUT ROWID;
CREATE INDEX receipts_by_age ON receipts (created);
