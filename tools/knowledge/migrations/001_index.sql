-- The same text runs on SQLite and PostgreSQL. Format 1 made these tables without
-- recording it, so they may exist already.

-- +goose Up
-- The uploads of shared sources. Unlike the index they cannot be made again, so a
-- backup keeps them, and nothing but Remove erases them.
CREATE TABLE IF NOT EXISTS werk_knowledge_uploads (
    source TEXT NOT NULL,
    path TEXT NOT NULL,
    size BIGINT NOT NULL,
    modified BIGINT NOT NULL,
    data BYTEA,
    PRIMARY KEY (source, path)
);

-- Each copy of a source's folder has its own documents and shards. What is made
-- of a file's content is stored once, for as long as any copy has that file.
CREATE TABLE IF NOT EXISTS werk_knowledge2_sources (
    source TEXT PRIMARY KEY,
    revision BIGINT NOT NULL,
    model TEXT NOT NULL DEFAULT '',
    probe BYTEA,
    cost DOUBLE PRECISION NOT NULL DEFAULT 0
);

CREATE TABLE IF NOT EXISTS werk_knowledge2_copies (
    source TEXT NOT NULL,
    place TEXT NOT NULL,
    seen BIGINT NOT NULL,
    PRIMARY KEY (source, place)
);

CREATE TABLE IF NOT EXISTS werk_knowledge2_documents (
    source TEXT NOT NULL,
    place TEXT NOT NULL,
    shard BIGINT NOT NULL,
    path TEXT NOT NULL,
    size BIGINT NOT NULL,
    modified BIGINT NOT NULL,
    digest TEXT NOT NULL,
    recipe BIGINT NOT NULL,
    state TEXT NOT NULL,
    reason TEXT NOT NULL,
    notes TEXT NOT NULL,
    passages BIGINT NOT NULL,
    model TEXT NOT NULL,
    PRIMARY KEY (source, path, place),
    UNIQUE (source, place, shard, path)
);

CREATE TABLE IF NOT EXISTS werk_knowledge2_shards (
    source TEXT NOT NULL,
    place TEXT NOT NULL,
    shard BIGINT NOT NULL,
    revision BIGINT NOT NULL,
    packed BYTEA,
    PRIMARY KEY (source, place, shard)
);

CREATE TABLE IF NOT EXISTS werk_knowledge2_contents (
    source TEXT NOT NULL,
    path TEXT NOT NULL,
    digest TEXT NOT NULL,
    vectors BYTEA,
    terms BYTEA,
    PRIMARY KEY (source, path, digest)
);

CREATE TABLE IF NOT EXISTS werk_knowledge2_passages (
    source TEXT NOT NULL,
    path TEXT NOT NULL,
    digest TEXT NOT NULL,
    position BIGINT NOT NULL,
    location TEXT NOT NULL,
    page BIGINT NOT NULL,
    heading TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (source, path, digest, position)
);
