-- The same text runs on SQLite and PostgreSQL. Times are Unix nanoseconds, and zero means never.

-- +goose Up
-- A workflow's trigger or schedule.
CREATE TABLE werk_triggers (
    workflow      TEXT NOT NULL,
    origin        TEXT NOT NULL,              -- mail, webhook or schedule
    paused        BOOLEAN NOT NULL DEFAULT FALSE,
    checked       BIGINT NOT NULL DEFAULT 0,  -- when a server last looked after it
    failing_since BIGINT NOT NULL DEFAULT 0,
    cause         BYTEA,
    hour          BIGINT NOT NULL DEFAULT 0,  -- counted from 1970
    runs          BIGINT NOT NULL DEFAULT 0,  -- those that nodes have set aside in that hour
    PRIMARY KEY (workflow, origin)
);

-- How far a mail trigger has read.
CREATE TABLE werk_mailboxes (
    workflow   TEXT NOT NULL,
    mailbox    TEXT NOT NULL,   -- the user and the folder
    since      BIGINT NOT NULL, -- when it was first served
    numbering  TEXT NOT NULL,   -- the server and its UIDVALIDITY, within which uid has a meaning
    uid        BIGINT NOT NULL, -- each mail up to it is stored, or was there before since
    rescanning BOOLEAN NOT NULL DEFAULT FALSE,
    restored   BOOLEAN NOT NULL DEFAULT FALSE,
    PRIMARY KEY (workflow, mailbox)
);

-- A mail, a webhook or a moment of a schedule. A row outlives its run, so that a repeat is still known.
CREATE TABLE werk_deliveries (
    id       TEXT PRIMARY KEY, -- a hash of the workflow and of what makes a delivery the same one
    workflow TEXT NOT NULL,
    origin   TEXT NOT NULL,
    received BIGINT NOT NULL,
    changed  BIGINT NOT NULL,
    state    TEXT NOT NULL,
    reason   TEXT NOT NULL,
    cause    BYTEA,
    title    BYTEA,            -- the title and the content go once a run has them
    content  BYTEA,
    verified BOOLEAN NOT NULL,
    restored BOOLEAN NOT NULL,
    owner    TEXT NOT NULL,    -- fixed before the run starts, since the run's ID follows from it
    run      TEXT NOT NULL
);
CREATE INDEX werk_deliveries_received ON werk_deliveries (workflow, received, id);
CREATE INDEX werk_deliveries_open ON werk_deliveries (state, workflow, received, id) WHERE state <> 'ended';

-- What admins are told of unattended work.
CREATE TABLE werk_alerts (
    id        TEXT PRIMARY KEY, -- a hash of the kind and its subject
    kind      TEXT NOT NULL,
    workflow  TEXT NOT NULL,
    cause     BYTEA,
    reason    BYTEA NOT NULL, -- JSON
    run       TEXT NOT NULL,
    delivery  TEXT NOT NULL,
    request   TEXT NOT NULL,
    created   BIGINT NOT NULL,
    dismissed BOOLEAN NOT NULL DEFAULT FALSE,
    mailed    BOOLEAN NOT NULL DEFAULT FALSE,
    posted    BOOLEAN NOT NULL DEFAULT FALSE
);
CREATE INDEX werk_alerts_created ON werk_alerts (dismissed, created, id);
CREATE INDEX werk_alerts_kind ON werk_alerts (kind);
CREATE INDEX werk_alerts_delivery ON werk_alerts (delivery);
