-- +goose Up
-- The US dollars that the holder of the lease has set aside for calls in flight. They lapse with the lease.
ALTER TABLE werk_threads ADD COLUMN set_aside DOUBLE PRECISION NOT NULL DEFAULT 0;
