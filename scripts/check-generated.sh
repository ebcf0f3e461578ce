#!/bin/sh
# Fails when the committed Go code is not what the .proto files generate. Changes nothing.
set -eu
cd "$(dirname "$0")/.."

fresh=$(mktemp -d)
trap 'rm -rf "$fresh"' EXIT

cp -R proto "$fresh"
find "$fresh" \( -name '*.pb*.go' -o -name '*.swagger.json' \) -delete
buf generate --output "$fresh"
if ! diff -ru proto "$fresh/proto"; then
	echo "The generated code is out of date: run 'make generate', and delete what it no longer writes." >&2
	exit 1
fi
