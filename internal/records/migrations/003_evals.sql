-- The same text runs on SQLite and PostgreSQL. Times are Unix nanoseconds.

-- +goose Up
-- The newest evals and tunings that were started over HTTP, so that every node can show and cancel them.
CREATE TABLE werk_eval_jobs (
    id        TEXT PRIMARY KEY,
    started   BIGINT NOT NULL,
    reported  BIGINT NOT NULL, -- when its node last wrote its state
    cancelled BOOLEAN NOT NULL DEFAULT FALSE,
    state     BYTEA NOT NULL,
    detail    BYTEA NOT NULL
);

-- The results of those jobs, since a file under .werk is seen by one node only.
CREATE TABLE werk_eval_results (
    id      TEXT PRIMARY KEY,
    stored  BIGINT NOT NULL,
    inputs  TEXT NOT NULL,  -- a hash of all that was measured; empty unless the result is complete
    head    BYTEA NOT NULL, -- the result without its cases
    content BYTEA NOT NULL
);
