-- +goose Up
CREATE TABLE werk_connections (
    owner  TEXT NOT NULL,
    name   TEXT NOT NULL,
    kind   TEXT NOT NULL,
    sealed TEXT NOT NULL,
    PRIMARY KEY (owner, name, kind)
);

-- The fingerprint of the key, by which a node with another one knows that. No backup has it.
CREATE TABLE werk_connection_key (
    id          BIGINT PRIMARY KEY,
    fingerprint TEXT NOT NULL
);
