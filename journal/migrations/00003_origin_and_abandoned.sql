-- +goose Up
ALTER TABLE werk_runs ADD COLUMN origin TEXT NOT NULL DEFAULT 'person';
-- 1 if the last Acquire found a lease that had run out.
ALTER TABLE werk_threads ADD COLUMN abandoned BIGINT NOT NULL DEFAULT 0;
