-- +goose Up
-- The thread's seq when it was restored from a backup, until its run has recorded that.
ALTER TABLE werk_threads ADD COLUMN restored BIGINT NOT NULL DEFAULT 0;
