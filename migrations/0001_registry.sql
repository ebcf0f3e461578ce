-- +goose Up

-- Names sort by bytes, as they do in Go, whatever the database's locale.
CREATE DOMAIN word AS text COLLATE "C";
CREATE DOMAIN mode AS word CHECK (VALUE IN ('development', 'staging', 'production'));

-- Every transaction names its tenant. Unset, this is NULL or '', which matches no row.
CREATE FUNCTION current_tenant() RETURNS text LANGUAGE sql STABLE PARALLEL SAFE
    RETURN current_setting('ice.tenant', true);

-- Marks a row with the revision that wrote it, so that a replica catches up by reading the
-- rows past its own. The setting exists only under the revision lock: any other write fails.
-- +goose StatementBegin
CREATE FUNCTION stamp_revision() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.revision := current_setting('ice.revision')::bigint;
    RETURN NEW;
END $$;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE FUNCTION refuse_rewrite() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE 'the rows of % are immutable', TG_TABLE_NAME;
END $$;
-- +goose StatementEnd

-- Tenants and their history

CREATE TABLE tenants (
    tenant     word PRIMARY KEY,
    created_at timestamptz NOT NULL
);

-- The number and hash of the tenant's last audit event. Every change locks this row.
CREATE TABLE revisions (
    tenant word PRIMARY KEY REFERENCES tenants,
    number bigint NOT NULL DEFAULT 0,
    head   text NOT NULL DEFAULT ''
) WITH (fillfactor = 50);

-- Begins a change. If a head is assumed and the tenant is not at it, this fails as a serialization failure.
-- +goose StatementBegin
CREATE FUNCTION lock_revision(changing text, assumed text, OUT number bigint, OUT head text) LANGUAGE plpgsql AS $$
DECLARE
    setting text;
BEGIN
    setting := set_config('ice.tenant', changing, true);
    SELECT r.number, r.head INTO number, head FROM revisions r WHERE r.tenant = changing FOR NO KEY UPDATE;
    IF assumed IS NOT NULL AND head IS DISTINCT FROM assumed THEN
        RAISE serialization_failure;
    END IF;
    setting := set_config('ice.revision', (number + 1)::text, true);
    -- This frees the lock if the replica stalls while it holds it.
    setting := set_config('idle_in_transaction_session_timeout', '10s', true);
END $$;
-- +goose StatementEnd

CREATE TABLE audit_events (
    tenant        word NOT NULL,
    number        bigint NOT NULL,
    at            timestamptz NOT NULL,
    member_id     text NOT NULL,
    member        text NOT NULL,
    key_id        text NOT NULL,
    env           text NOT NULL,
    action        text NOT NULL,
    target        text NOT NULL,
    details       jsonb NOT NULL,
    previous_hash text NOT NULL,
    hash          text NOT NULL,
    PRIMARY KEY (tenant, number)
);

-- Identities

CREATE TABLE members (
    tenant      word NOT NULL REFERENCES tenants,
    id          word NOT NULL,
    name        text NOT NULL,
    folded_name word NOT NULL,
    role        text NOT NULL CHECK (role IN ('viewer', 'editor', 'admin')),
    duties      text[] NOT NULL CHECK (duties <@ ARRAY['developer', 'installer', 'publisher']),
    mcp_access  boolean NOT NULL,
    -- Empty means all.
    envs        text[] NOT NULL DEFAULT '{}' CHECK (envs <@ ARRAY['local', 'staging', 'prod']),
    -- The provider's issuer, a space, and its subject for this member; or empty.
    pin         word NOT NULL DEFAULT '',
    ended       boolean NOT NULL DEFAULT false,
    revision    bigint NOT NULL,
    PRIMARY KEY (tenant, id)
);
CREATE UNIQUE INDEX members_by_name ON members (tenant, folded_name) WHERE NOT ended;
CREATE UNIQUE INDEX members_by_pin ON members (tenant, pin) WHERE pin <> '' AND NOT ended;
CREATE INDEX members_by_revision ON members (tenant, revision);

CREATE TABLE groups (
    tenant      word NOT NULL REFERENCES tenants,
    id          word NOT NULL,
    name        text NOT NULL,
    folded_name word NOT NULL,
    ended       boolean NOT NULL DEFAULT false,
    revision    bigint NOT NULL,
    PRIMARY KEY (tenant, id)
);
CREATE UNIQUE INDEX groups_by_name ON groups (tenant, folded_name) WHERE NOT ended;
CREATE INDEX groups_by_revision ON groups (tenant, revision);

CREATE TABLE memberships (
    tenant    word NOT NULL,
    group_id  word NOT NULL,
    member_id word NOT NULL,
    ended     boolean NOT NULL DEFAULT false,
    revision  bigint NOT NULL,
    PRIMARY KEY (tenant, group_id, member_id),
    FOREIGN KEY (tenant, group_id) REFERENCES groups,
    FOREIGN KEY (tenant, member_id) REFERENCES members
);
CREATE INDEX memberships_by_member ON memberships (tenant, member_id);
CREATE INDEX memberships_by_revision ON memberships (tenant, revision);

-- A tenant's OpenID Connect provider. An empty issuer means none.
CREATE TABLE providers (
    tenant        word PRIMARY KEY REFERENCES tenants,
    issuer        text NOT NULL,
    client_id     text NOT NULL,
    claim         text NOT NULL,
    -- Encrypted with the server's key.
    client_secret bytea NOT NULL
);

-- A session is a key with one env, whose parent is the API key that opened it, or none after single sign-on.
-- A link is a session yet to be opened.
CREATE TABLE keys (
    tenant     word NOT NULL,
    id         word NOT NULL,
    kind       text NOT NULL CHECK (kind IN ('api', 'agent', 'session', 'link')),
    member_id  word NOT NULL,
    parent_id  word NOT NULL,
    hash       bytea NOT NULL,
    label      text NOT NULL,
    envs       text[] NOT NULL CHECK (envs <@ ARRAY['local', 'staging', 'prod']),
    created_at timestamptz NOT NULL,
    expires_at timestamptz,
    -- For an agent key from OAuth: the one app that it reaches, how often its secret was replaced, and when this one lapses.
    alias      word NOT NULL,
    refreshes  integer NOT NULL DEFAULT 0,
    refresh_by timestamptz,
    ended      boolean NOT NULL DEFAULT false,
    revision   bigint NOT NULL,
    PRIMARY KEY (tenant, id),
    FOREIGN KEY (tenant, member_id) REFERENCES members
);
CREATE INDEX keys_by_member ON keys (tenant, member_id);
CREATE INDEX keys_by_parent ON keys (tenant, parent_id);
CREATE INDEX keys_by_revision ON keys (tenant, revision);
CREATE INDEX sessions_by_expiry ON keys (expires_at) WHERE kind IN ('session', 'link');

-- Candidates and versions

CREATE TABLE apps (
    app   word PRIMARY KEY,
    owner word NOT NULL REFERENCES tenants CHECK (owner = split_part(app, '/', 1)),
    kind  text NOT NULL CHECK (kind IN ('app', 'service')),
    UNIQUE (app, owner, kind)
);

CREATE TABLE candidates (
    id             word PRIMARY KEY,
    app            word NOT NULL,
    owner          word NOT NULL,
    kind           text NOT NULL,
    mode           mode NOT NULL,
    url            text NOT NULL,
    release        word NOT NULL,
    catalog_digest word NOT NULL,
    catalog_size   bigint NOT NULL,
    tool_count     integer NOT NULL,
    high_findings  integer NOT NULL,
    note_findings  integer NOT NULL,
    -- All that deciding needs of the catalog, in name order.
    tool_names     text[] NOT NULL,
    tool_roles     text[] NOT NULL,
    tool_consents  bytea[] NOT NULL,
    synced_by      text NOT NULL,
    synced_at      timestamptz NOT NULL,
    git_commit     text NOT NULL,
    FOREIGN KEY (app, owner, kind) REFERENCES apps (app, owner, kind)
);
CREATE UNIQUE INDEX candidates_by_release ON candidates (app, mode, release) WHERE release <> '';
CREATE INDEX candidates_by_time ON candidates (mode, synced_at, id) INCLUDE (owner);
CREATE INDEX candidates_by_owner ON candidates (owner, mode, synced_at, id);
CREATE INDEX candidates_by_app ON candidates (app, mode, synced_at, id);

-- Versions count under the revision of tenant ice.
CREATE TABLE versions (
    mode            mode NOT NULL,
    app             word NOT NULL,
    number          integer NOT NULL,
    candidate_id    word NOT NULL REFERENCES candidates,
    notes           text NOT NULL,
    published_at    timestamptz NOT NULL,
    withdrawn_at    timestamptz,
    withdraw_reason text NOT NULL DEFAULT '',
    revision        bigint NOT NULL,
    PRIMARY KEY (mode, app, number)
);
CREATE INDEX versions_by_candidate ON versions (candidate_id);
CREATE INDEX versions_by_revision ON versions (revision);

-- A version's owner always has a row here; '*' stands for every tenant.
CREATE TABLE audiences (
    mode   mode NOT NULL,
    app    word NOT NULL,
    number integer NOT NULL,
    tenant word NOT NULL CHECK (mode <> 'development' OR tenant = split_part(app, '/', 1)),
    PRIMARY KEY (mode, app, number, tenant),
    FOREIGN KEY (mode, app, number) REFERENCES versions
);
CREATE INDEX audiences_by_tenant ON audiences (tenant, mode, app);

-- The emergency stops count under the revision of tenant ice too. The tool '' is the whole app.
CREATE TABLE suspensions (
    mode     mode NOT NULL,
    app      word NOT NULL REFERENCES apps,
    tool     word NOT NULL,
    reason   text NOT NULL,
    ended    boolean NOT NULL,
    revision bigint NOT NULL,
    PRIMARY KEY (mode, app, tool)
);
CREATE INDEX suspensions_by_revision ON suspensions (revision);

CREATE TABLE tenant_suspensions (
    suspended word PRIMARY KEY REFERENCES tenants CHECK (suspended <> 'ice'),
    reason    text NOT NULL,
    ended     boolean NOT NULL,
    revision  bigint NOT NULL
);

-- The tombstones of destroyed catalogs.
CREATE TABLE purges (
    owner          word NOT NULL REFERENCES tenants,
    catalog_digest word NOT NULL,
    reason         text NOT NULL,
    revision       bigint NOT NULL,
    PRIMARY KEY (owner, catalog_digest)
);
CREATE INDEX purges_by_revision ON purges (revision);

-- Installations and grants

CREATE TABLE installations (
    tenant   word NOT NULL REFERENCES tenants,
    mode     mode NOT NULL,
    app      word NOT NULL,
    version  integer NOT NULL,
    alias    word NOT NULL,
    ended    boolean NOT NULL DEFAULT false,
    revision bigint NOT NULL,
    PRIMARY KEY (tenant, mode, app),
    FOREIGN KEY (mode, app, version) REFERENCES versions
);
CREATE UNIQUE INDEX installations_by_alias ON installations (tenant, mode, alias) WHERE NOT ended;
CREATE INDEX installations_by_app ON installations (mode, app, tenant) WHERE NOT ended;
CREATE INDEX installations_by_revision ON installations (tenant, revision);

CREATE TABLE approvals (
    tenant      word NOT NULL,
    mode        mode NOT NULL,
    app         word NOT NULL,
    -- 'member:ID', 'group:ID' or 'role:ROLE'.
    subject     word NOT NULL,
    tool        word NOT NULL,
    consent     bytea NOT NULL,
    version     integer NOT NULL,
    -- The audit event that made it or last set its expiry, and that event's member.
    grant_event bigint NOT NULL,
    granted_by  text NOT NULL,
    expires_at  timestamptz,
    ended       boolean NOT NULL DEFAULT false,
    revision    bigint NOT NULL,
    PRIMARY KEY (tenant, mode, app, subject, tool, consent),
    FOREIGN KEY (tenant, mode, app) REFERENCES installations
);
CREATE INDEX approvals_by_subject ON approvals (tenant, subject);
CREATE INDEX approvals_by_revision ON approvals (tenant, revision);

-- The MCP endpoint

-- Signing keys count under the revision of tenant ice.
CREATE TABLE signing_keys (
    id           word PRIMARY KEY,
    public_key   bytea NOT NULL,
    -- Encrypted with the server's key, and emptied when the row ends.
    private_key  bytea NOT NULL,
    activates_at timestamptz NOT NULL,
    ended        boolean NOT NULL DEFAULT false,
    revision     bigint NOT NULL
);

-- Calls are outside the revisions and the chain. A call's row is durable before the app hears of it.
CREATE TABLE calls (
    tenant      word NOT NULL,
    mode        word NOT NULL,
    at          timestamptz NOT NULL,
    id          word NOT NULL,
    member_id   text NOT NULL,
    member      text NOT NULL,
    key_id      text NOT NULL,
    app         text NOT NULL,
    version     integer NOT NULL,
    tool        text NOT NULL,
    gate        text NOT NULL,
    grant_event bigint NOT NULL,
    PRIMARY KEY (tenant, mode, at, id)
);

-- A table of its own, so that no row of the log is ever rewritten.
CREATE TABLE call_outcomes (
    tenant       word NOT NULL,
    mode         word NOT NULL,
    at           timestamptz NOT NULL,
    id           word NOT NULL,
    outcome      text NOT NULL,
    microseconds bigint NOT NULL,
    PRIMARY KEY (tenant, mode, at, id)
);

-- Deletes some of every tenant's old calls and expired sessions, and returns how many. It runs as the owner,
-- so that the runtime role needs no sight of them. The last day's calls are beyond its reach.
-- +goose StatementBegin
CREATE FUNCTION sweep(retention interval) RETURNS bigint LANGUAGE sql SECURITY DEFINER
BEGIN ATOMIC
    WITH lines AS (
        SELECT tenant, mode, now() - greatest(retention, '1 day') AS cutoff
        FROM tenants, unnest(ARRAY['development', 'staging', 'production']) AS mode
    ), old_calls AS (
        DELETE FROM calls WHERE ctid = ANY (ARRAY(SELECT old.ctid FROM lines l, LATERAL (
            SELECT ctid FROM calls c WHERE (c.tenant, c.mode) = (l.tenant, l.mode) AND c.at < l.cutoff OFFSET 0) old LIMIT 20000))
        RETURNING 1
    ), old_outcomes AS (
        DELETE FROM call_outcomes WHERE ctid = ANY (ARRAY(SELECT old.ctid FROM lines l, LATERAL (
            SELECT ctid FROM call_outcomes c WHERE (c.tenant, c.mode) = (l.tenant, l.mode) AND c.at < l.cutoff OFFSET 0) old LIMIT 20000))
        RETURNING 1
    ), old_sessions AS (
        DELETE FROM keys WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM keys WHERE kind IN ('session', 'link') AND expires_at < now() LIMIT 20000))
        RETURNING 1
    )
    SELECT (SELECT count(*) FROM old_calls) + (SELECT count(*) FROM old_outcomes) + (SELECT count(*) FROM old_sessions);
END;
-- +goose StatementEnd
REVOKE ALL ON FUNCTION sweep FROM PUBLIC;

CREATE TRIGGER stamp BEFORE INSERT OR UPDATE ON signing_keys FOR EACH ROW EXECUTE FUNCTION stamp_revision();
CREATE TRIGGER stamp BEFORE INSERT OR UPDATE ON members FOR EACH ROW EXECUTE FUNCTION stamp_revision();
CREATE TRIGGER stamp BEFORE INSERT OR UPDATE ON groups FOR EACH ROW EXECUTE FUNCTION stamp_revision();
CREATE TRIGGER stamp BEFORE INSERT OR UPDATE ON memberships FOR EACH ROW EXECUTE FUNCTION stamp_revision();
CREATE TRIGGER stamp BEFORE INSERT OR UPDATE ON keys FOR EACH ROW EXECUTE FUNCTION stamp_revision();
CREATE TRIGGER stamp BEFORE INSERT OR UPDATE ON versions FOR EACH ROW EXECUTE FUNCTION stamp_revision();
CREATE TRIGGER stamp BEFORE INSERT OR UPDATE ON suspensions FOR EACH ROW EXECUTE FUNCTION stamp_revision();
CREATE TRIGGER stamp BEFORE INSERT OR UPDATE ON tenant_suspensions FOR EACH ROW EXECUTE FUNCTION stamp_revision();
CREATE TRIGGER stamp BEFORE INSERT OR UPDATE ON purges FOR EACH ROW EXECUTE FUNCTION stamp_revision();
CREATE TRIGGER stamp BEFORE INSERT OR UPDATE ON installations FOR EACH ROW EXECUTE FUNCTION stamp_revision();
CREATE TRIGGER stamp BEFORE INSERT OR UPDATE ON approvals FOR EACH ROW EXECUTE FUNCTION stamp_revision();

CREATE TRIGGER immutable BEFORE UPDATE OR DELETE OR TRUNCATE ON candidates EXECUTE FUNCTION refuse_rewrite();
CREATE TRIGGER immutable BEFORE UPDATE OR DELETE OR TRUNCATE ON audit_events EXECUTE FUNCTION refuse_rewrite();

-- Row-level security. It binds the runtime role; the owner migrates, verifies and backs up.

ALTER TABLE tenants ENABLE ROW LEVEL SECURITY;
ALTER TABLE revisions ENABLE ROW LEVEL SECURITY;
ALTER TABLE audit_events ENABLE ROW LEVEL SECURITY;
ALTER TABLE members ENABLE ROW LEVEL SECURITY;
ALTER TABLE groups ENABLE ROW LEVEL SECURITY;
ALTER TABLE memberships ENABLE ROW LEVEL SECURITY;
ALTER TABLE providers ENABLE ROW LEVEL SECURITY;
ALTER TABLE keys ENABLE ROW LEVEL SECURITY;
ALTER TABLE apps ENABLE ROW LEVEL SECURITY;
ALTER TABLE candidates ENABLE ROW LEVEL SECURITY;
ALTER TABLE versions ENABLE ROW LEVEL SECURITY;
ALTER TABLE audiences ENABLE ROW LEVEL SECURITY;
ALTER TABLE suspensions ENABLE ROW LEVEL SECURITY;
ALTER TABLE tenant_suspensions ENABLE ROW LEVEL SECURITY;
ALTER TABLE purges ENABLE ROW LEVEL SECURITY;
ALTER TABLE installations ENABLE ROW LEVEL SECURITY;
ALTER TABLE approvals ENABLE ROW LEVEL SECURITY;
ALTER TABLE signing_keys ENABLE ROW LEVEL SECURITY;
ALTER TABLE calls ENABLE ROW LEVEL SECURITY;
ALTER TABLE call_outcomes ENABLE ROW LEVEL SECURITY;

CREATE POLICY own ON tenants USING (tenant = current_tenant());
CREATE POLICY own ON revisions USING (tenant = current_tenant());
CREATE POLICY own ON audit_events USING (tenant = current_tenant());
CREATE POLICY own ON members USING (tenant = current_tenant());
CREATE POLICY own ON groups USING (tenant = current_tenant());
CREATE POLICY own ON memberships USING (tenant = current_tenant());
CREATE POLICY own ON providers USING (tenant = current_tenant());
CREATE POLICY own ON keys USING (tenant = current_tenant());
CREATE POLICY own ON apps USING (owner = current_tenant());
CREATE POLICY own ON candidates USING (owner = current_tenant());
CREATE POLICY own ON versions USING (current_tenant() = 'ice');
CREATE POLICY own ON audiences USING (current_tenant() = 'ice');
CREATE POLICY own ON suspensions USING (current_tenant() = 'ice');
CREATE POLICY own ON tenant_suspensions USING (current_tenant() = 'ice');
CREATE POLICY own ON purges USING (current_tenant() = 'ice');
CREATE POLICY own ON installations USING (tenant = current_tenant());
CREATE POLICY own ON approvals USING (tenant = current_tenant());
CREATE POLICY own ON signing_keys USING (current_tenant() = 'ice');
CREATE POLICY own ON calls FOR SELECT USING (tenant = current_tenant());
CREATE POLICY own ON call_outcomes FOR SELECT USING (tenant = current_tenant());

-- One commit records the calls of many tenants.
CREATE POLICY record ON calls FOR INSERT WITH CHECK (true);
CREATE POLICY record ON call_outcomes FOR INSERT WITH CHECK (true);

-- These are the only reads across tenants.
CREATE POLICY barrier ON revisions FOR SELECT USING (true);
CREATE POLICY ice ON tenants FOR SELECT USING (current_tenant() = 'ice');
CREATE POLICY ice ON apps FOR SELECT USING (current_tenant() = 'ice');
CREATE POLICY ice ON candidates FOR SELECT USING (current_tenant() = 'ice');
CREATE POLICY ice ON installations FOR SELECT USING (current_tenant() = 'ice');
CREATE POLICY audience ON audiences FOR SELECT USING (
    current_tenant() IN (tenant, split_part(app, '/', 1)) OR (tenant = '*' AND current_tenant() <> ''));
-- The two subqueries are themselves under the policies. OFFSET 0 keeps each an index probe:
-- without it, the planner may hash the whole table first.
CREATE POLICY audience ON versions FOR SELECT USING (EXISTS (
    SELECT FROM audiences a WHERE (a.mode, a.app, a.number) = (versions.mode, versions.app, versions.number) OFFSET 0));
CREATE POLICY audience ON candidates FOR SELECT USING (EXISTS (
    SELECT FROM versions v WHERE v.candidate_id = candidates.id OFFSET 0));
