GRANT SELECT ON goose_db_version TO :runtime;

-- Written once.
GRANT SELECT, INSERT ON tenants, audit_events, apps, candidates, audiences TO :runtime;

-- Rows that snapshots follow end by a flag: a replica could not see a deleted row go.
GRANT SELECT, INSERT, UPDATE ON revisions, members, groups, memberships, keys, installations, approvals TO :runtime;
GRANT SELECT, INSERT, UPDATE (notes, withdrawn_at, withdraw_reason) ON versions TO :runtime;

-- A policy limits this to sessions, which are deleted only once expired.
GRANT DELETE ON keys TO :runtime;
