-- +goose Up
-- A removed account keeps its row, so that its ID is never given to anybody else.
ALTER TABLE werk_accounts ADD COLUMN email TEXT NOT NULL DEFAULT '';
ALTER TABLE werk_accounts ADD COLUMN removed BIGINT NOT NULL DEFAULT 0;
UPDATE werk_accounts SET email = id;
CREATE UNIQUE INDEX werk_accounts_email ON werk_accounts (email) WHERE removed = 0;

-- Accounts that were removed earlier are known by what they have left behind.
INSERT INTO werk_accounts (id, email, name, role, teams, disabled, password, subject, created, removed)
SELECT owner, owner, '', 'member', '[]', 1, '', '', 0, 1
FROM (SELECT owner FROM werk_threads UNION SELECT owner FROM werk_files UNION SELECT owner FROM werk_spend) AS owners
WHERE owner LIKE '%@%' AND owner NOT IN (SELECT id FROM werk_accounts)
    AND (SELECT changes FROM werk_accounts_turn) + (SELECT count(*) FROM werk_accounts) > 0;
