-- +goose Up
-- The vectors of tools' descriptions, by a digest of the model's name and the text.
-- They can be made again, so a backup leaves them out.
CREATE TABLE werk_knowledge_tool_vectors (
    digest TEXT PRIMARY KEY,
    probe BYTEA NOT NULL,
    vector BYTEA NOT NULL,
    used BIGINT NOT NULL
);

CREATE INDEX werk_knowledge_tool_vectors_used ON werk_knowledge_tool_vectors (used);
