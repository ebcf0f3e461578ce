#!/usr/bin/env bash
# Builds the release archives into dist/. Both kinds unpack into the same folder, ice-VERSION.
# The version is the one that Go stamps from git: the tag, or else the commit.
set -euo pipefail
cd "$(dirname "$0")/.."

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

build() { go build -trimpath -buildvcs=true -ldflags='-s -w' -o "$root/bin/" "$@"; }

# The licences of the linked modules ask to travel with the binaries.
add_licences() {
	go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' "$@" | sort -u | while read -r module dir; do
		mkdir -p "$root/licenses/$module"
		find "$dir" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'notice*' -o -iname 'copying*' \) -exec install -m 644 {} "$root/licenses/$module" \;
	done
}

pack() {
	local name=$1_${version}_$(go env GOOS)_$(go env GOARCH).tar.gz
	cp -R README.md CHANGELOG.md LICENSE docs "$root"
	mv "$root" "$stage/ice-$version"
	tar -C "$stage" --owner=0 --group=0 -czf "dist/$name" "ice-$version"
	rm -rf "$stage/ice-$version"
	echo "dist/$name"
}

root=$stage/root
# waid parses source with tree-sitter, which is C, so it is built for this platform alone.
build ./cmd/waid ./examples/helpdesk
version=$("$root/bin/waid" --version | awk '{print $NF}')
if [[ $version != v* ]]; then
	echo "A release takes its version from git: run this in a clone." >&2
	exit 1
fi
rm -rf dist
mkdir dist
"$root/bin/helpdesk" -unpack "$root/examples/helpdesk"
add_licences ./cmd/waid ./examples/helpdesk
pack waid

for platform in ${PLATFORMS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64}; do
	export CGO_ENABLED=0 GOOS=${platform%/*} GOARCH=${platform#*/}
	build ./cmd/ice
	add_licences ./cmd/ice
	pack ice
done

cd dist
shasum -a 256 -- *.tar.gz >SHA256SUMS
