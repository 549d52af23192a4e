-- The same text runs on SQLite and PostgreSQL. Times are Unix nanoseconds.

-- +goose Up
-- An owner's consent that a run or a request may become an eval case. A row holds nothing
-- that was said: the case is read from the thread's events, and so it is erased with them.
CREATE TABLE werk_case_offers (
    id      TEXT PRIMARY KEY, -- a hash of the run and the request
    owner   TEXT NOT NULL,
    thread  TEXT NOT NULL,
    agent   TEXT NOT NULL,
    run     TEXT NOT NULL,
    request TEXT NOT NULL,
    seq     BIGINT NOT NULL,  -- the last event that the consent covers
    created BIGINT NOT NULL
);
CREATE INDEX werk_case_offers_owner ON werk_case_offers (owner, created);
