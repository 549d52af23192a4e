-- +goose Up
ALTER TABLE werk_requests ADD COLUMN kind TEXT NOT NULL DEFAULT '';
ALTER TABLE werk_requests ADD COLUMN owner TEXT NOT NULL DEFAULT '';
ALTER TABLE werk_requests ADD COLUMN decided BIGINT NOT NULL DEFAULT 0;
-- Who said yes to an approval.
ALTER TABLE werk_requests ADD COLUMN approver TEXT NOT NULL DEFAULT '';
ALTER TABLE werk_requests ADD COLUMN outcome BYTEA;
-- 1 from when an approved call has not been carried out until its approver has seen that.
ALTER TABLE werk_requests ADD COLUMN unseen BIGINT NOT NULL DEFAULT 0;
-- When the row last changed, by the database's clock.
ALTER TABLE werk_requests ADD COLUMN changed BIGINT NOT NULL DEFAULT 0;
CREATE INDEX werk_requests_decided ON werk_requests (decided, id) WHERE decided > 0;
CREATE INDEX werk_requests_unseen ON werk_requests (approver) WHERE unseen = 1;
CREATE INDEX werk_requests_changed ON werk_requests (changed);
