-- +goose Up
CREATE TABLE werk_notes (
    owner   TEXT NOT NULL,
    slot    BIGINT NOT NULL,
    id      TEXT NOT NULL UNIQUE,
    text    TEXT NOT NULL,
    created BIGINT NOT NULL,
    PRIMARY KEY (owner, slot)
);
