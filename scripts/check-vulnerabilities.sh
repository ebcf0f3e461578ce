#!/bin/sh
# Fails if the code reaches a known vulnerability. Where the database is out of reach, it says so and passes.
set -eu
cd "$(dirname "$0")/.."

database=${GOVULNDB:-https://vuln.go.dev}
if ! curl --silent --fail --max-time 10 --output /dev/null "$database/index/db.json"; then
	echo "govulncheck did NOT run: $database cannot be reached. GOVULNDB names another copy." >&2
	exit 0
fi
go run golang.org/x/vuln/cmd/govulncheck@v1.11.0 -db "$database" ./...
