-- The same text runs on SQLite and PostgreSQL. Times of events are Unix
-- nanoseconds; times that the database's clock decides are milliseconds.

-- +goose Up
CREATE TABLE werk_threads (
    id           TEXT PRIMARY KEY,
    owner        TEXT NOT NULL,
    agent        TEXT NOT NULL,
    title        BYTEA NOT NULL,
    dry_run      BOOLEAN NOT NULL,
    run          TEXT NOT NULL DEFAULT '',
    seq          BIGINT NOT NULL DEFAULT 0,
    epoch        BIGINT NOT NULL DEFAULT 0,
    leased_until BIGINT NOT NULL DEFAULT 0,
    due          BIGINT,
    created      BIGINT NOT NULL,
    updated      BIGINT NOT NULL
);
CREATE INDEX werk_threads_owner ON werk_threads (owner, updated, id);
CREATE INDEX werk_threads_due ON werk_threads (due) WHERE due IS NOT NULL;

CREATE TABLE werk_events (
    thread TEXT NOT NULL,
    seq    BIGINT NOT NULL,
    body   BYTEA NOT NULL,
    PRIMARY KEY (thread, seq)
);

CREATE TABLE werk_runs (
    id                 TEXT PRIMARY KEY,
    thread             TEXT NOT NULL,
    root               TEXT NOT NULL,
    parent             TEXT NOT NULL,
    owner              TEXT NOT NULL,
    agent              TEXT NOT NULL,
    dry_run            BOOLEAN NOT NULL,
    status             TEXT NOT NULL,
    steps              BIGINT NOT NULL DEFAULT 0,
    input_tokens       BIGINT NOT NULL DEFAULT 0,
    cache_read_tokens  BIGINT NOT NULL DEFAULT 0,
    cache_write_tokens BIGINT NOT NULL DEFAULT 0,
    output_tokens      BIGINT NOT NULL DEFAULT 0,
    cost_usd           DOUBLE PRECISION NOT NULL DEFAULT 0,
    elapsed            BIGINT NOT NULL DEFAULT 0,
    started            BIGINT NOT NULL,
    ended              BIGINT NOT NULL DEFAULT 0,
    message            BYTEA NOT NULL,
    text               BYTEA,
    ending             BYTEA,
    words              TEXT NOT NULL
);
CREATE INDEX werk_runs_started ON werk_runs (started, id);
CREATE INDEX werk_runs_owner ON werk_runs (owner, started, id);
CREATE INDEX werk_runs_agent ON werk_runs (agent, started, id);
CREATE INDEX werk_runs_status ON werk_runs (status, started, id);
CREATE INDEX werk_runs_thread ON werk_runs (thread, started, id);

CREATE TABLE werk_requests (
    id       TEXT PRIMARY KEY,
    thread   TEXT NOT NULL,
    root     TEXT NOT NULL,
    inbox    TEXT NOT NULL,
    created  BIGINT NOT NULL,
    seq      BIGINT NOT NULL,
    body     BYTEA NOT NULL,
    decision BYTEA
);
CREATE INDEX werk_requests_thread ON werk_requests (thread, created, seq, id);
CREATE INDEX werk_requests_root ON werk_requests (root, created, seq, id) WHERE decision IS NULL;
CREATE INDEX werk_requests_inbox ON werk_requests (inbox, created, seq, id) WHERE decision IS NULL;
CREATE INDEX werk_requests_open ON werk_requests (created, seq, id) WHERE decision IS NULL;

CREATE TABLE werk_claims (
    key    TEXT PRIMARY KEY,
    holder TEXT NOT NULL,
    since  BIGINT NOT NULL,
    lasts  BIGINT NOT NULL
);

-- A day's total is spread over several slots, so that runs do not queue for one row.
CREATE TABLE werk_spend (
    day                TEXT NOT NULL,
    agent              TEXT NOT NULL,
    owner              TEXT NOT NULL,
    slot               BIGINT NOT NULL,
    input_tokens       BIGINT NOT NULL,
    cache_read_tokens  BIGINT NOT NULL,
    cache_write_tokens BIGINT NOT NULL,
    output_tokens      BIGINT NOT NULL,
    cost_usd           DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (day, agent, owner, slot)
);

CREATE TABLE werk_files (
    id         TEXT PRIMARY KEY,
    owner      TEXT NOT NULL,
    thread     TEXT NOT NULL,
    name       BYTEA NOT NULL,
    media_type BYTEA NOT NULL,
    created    BIGINT NOT NULL,
    data       BYTEA
);
CREATE INDEX werk_files_thread ON werk_files (thread);
