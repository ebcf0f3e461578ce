-- The severity of each tool's worst finding, in name order, as the sync judged it by that edition of the rules.
-- It only spares readers the search. Those of another edition search for themselves, so older programs serve on.
ALTER TABLE candidates ADD findings_edition integer NOT NULL DEFAULT 0, ADD tool_severities text[];
