-- +goose Up
-- A run enters the index when it has ended, so that its steps need not move the entry.
CREATE INDEX werk_runs_cost ON werk_runs (cost_usd, id) WHERE parent = '' AND ended > 0;
