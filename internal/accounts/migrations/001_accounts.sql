-- +goose Up
CREATE TABLE werk_accounts (
    id       TEXT PRIMARY KEY,
    name     TEXT NOT NULL,
    role     TEXT NOT NULL,
    teams    TEXT NOT NULL, -- a JSON array
    disabled BIGINT NOT NULL,
    password TEXT NOT NULL, -- a hash, or empty
    subject  TEXT NOT NULL, -- who this is at the OIDC provider, or empty
    created  BIGINT NOT NULL
);

-- Sessions, API tokens and one-time links.
CREATE TABLE werk_credentials (
    hash      TEXT PRIMARY KEY,
    id        TEXT NOT NULL UNIQUE,
    kind      TEXT NOT NULL,
    account   TEXT NOT NULL,
    name      TEXT NOT NULL,
    created   BIGINT NOT NULL,
    expires   BIGINT NOT NULL, -- zero means never
    last_used BIGINT NOT NULL
);
CREATE INDEX werk_credentials_account ON werk_credentials (account);

-- One row, which each change of accounts updates first, so that changes take turns.
CREATE TABLE werk_accounts_turn (changes BIGINT NOT NULL);
INSERT INTO werk_accounts_turn VALUES (0);
