-- The severity of each tool's worst finding, in name order, as the sync judged it by that edition of the rules.
-- It only spares readers the search. Those of another edition search for themselves, so older programs serve on.
ALTER TABLE candidates ADD findings_edition integer NOT NULL DEFAULT 0, ADD tool_severities text[];

-- Only this index has the IDs in that collation, so a page of keys is never read from the primary key, past every session.
DROP INDEX keys_by_id;
CREATE INDEX keys_by_id ON keys (tenant, id COLLATE "POSIX") WHERE kind IN ('api', 'agent') AND NOT ended;
