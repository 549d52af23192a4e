-- The same text runs on SQLite and PostgreSQL. Times are Unix milliseconds.

-- +goose Up
-- Who has been told of a request. An empty recipient stands for all of them.
CREATE TABLE werk_notices (
    request   TEXT NOT NULL,
    way       TEXT NOT NULL, -- mail or webhook
    recipient TEXT NOT NULL,
    sent      BIGINT NOT NULL,
    PRIMARY KEY (request, way, recipient)
);

CREATE TABLE werk_schedules (
    workflow TEXT PRIMARY KEY,
    line     TEXT NOT NULL,  -- the cron line and its zone, or empty to begin anew
    since    BIGINT NOT NULL -- only later moments are still to be run
);

-- The threads for which an AG-UI front end has an ID of its own.
CREATE TABLE werk_agui_threads (
    name   TEXT PRIMARY KEY,
    thread TEXT NOT NULL
);

-- One row, which /readyz writes.
CREATE TABLE werk_readiness (filler BYTEA);
INSERT INTO werk_readiness VALUES (NULL);

-- Format 1 kept notices and AG-UI threads as claims. An inbox is "pool:NAME".
INSERT INTO werk_notices
SELECT r.id, 'mail', '', c.since FROM werk_requests r
JOIN werk_claims c ON c.key = 'notice:mail:' || substr(r.inbox, 6) || ':' || r.id;
INSERT INTO werk_notices
SELECT r.id, 'webhook', '', c.since FROM werk_requests r
JOIN werk_claims c ON c.key = 'notice:webhook:' || substr(r.inbox, 6) || ':' || r.id;
DELETE FROM werk_claims WHERE key LIKE 'notice:%' AND holder = 'sent';

INSERT INTO werk_agui_threads
SELECT key, holder FROM werk_claims WHERE key LIKE 'agui:%' AND holder IN (SELECT id FROM werk_threads);
DELETE FROM werk_claims WHERE key IN (SELECT name FROM werk_agui_threads);
