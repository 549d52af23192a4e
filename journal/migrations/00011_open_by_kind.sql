-- +goose Up
-- The inbox lists each kind by itself. With this, it finds the rarer kinds without reading all open approvals.
CREATE INDEX werk_requests_rare ON werk_requests (inbox, kind, created, seq, id)
    WHERE decision IS NULL AND kind <> 'approval';
