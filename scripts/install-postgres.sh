#!/bin/sh
# Installs PostgreSQL's server programs if they are missing. ICE starts them itself,
# so this sets up no system cluster and starts no service.
set -eu

oldest=15

# The same places as storage/embedded/binaries.go.
installed() {
	for server in /usr/lib/postgresql/*/bin/postgres /usr/pgsql-*/bin/postgres \
		/opt/homebrew/opt/postgresql*/bin/postgres /usr/local/opt/postgresql*/bin/postgres \
		/home/linuxbrew/.linuxbrew/opt/postgresql*/bin/postgres \
		/Applications/Postgres.app/Contents/Versions/*/bin/postgres postgres; do
		major=$("$server" --version 2>/dev/null | sed -n 's/^postgres (PostgreSQL) \([0-9]*\).*/\1/p')
		[ "${major:-0}" -lt "$oldest" ] || return 0
	done
	return 1
}

has() { command -v "$1" >/dev/null; }

as_root() {
	if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

with_apt() {
	# Debian's package creates and starts a cluster unless this setting exists while it installs.
	setting=/etc/postgresql-common/createcluster.d/ice-no-main-cluster.conf
	as_root mkdir -p "${setting%/*}"
	trap 'as_root rm -f "$setting"' EXIT
	trap 'exit 1' HUP INT TERM
	echo 'create_main_cluster = false' | as_root tee "$setting" >/dev/null
	as_root apt-get update || echo "Some package lists could not be updated; trying with the others." >&2
	as_root env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=120 install --yes --no-install-recommends postgresql
}

if [ -n "${ICE_POSTGRES_BIN:-}" ] || installed; then
	exit 0
fi

if [ "$(uname)" = Linux ] && has apt-get; then
	echo "PostgreSQL is missing: installing it with apt-get." >&2
	with_apt
elif has brew; then
	echo "PostgreSQL is missing: installing it with brew." >&2
	brew install postgresql@17
fi

if ! installed; then
	echo "ICE needs the server programs of PostgreSQL $oldest or newer, and could not install them." >&2
	echo "Get them from https://www.postgresql.org/download/, or point ICE_POSTGRES_BIN at their directory." >&2
	exit 1
fi
