#!/bin/sh
# Runs every fuzz target in turn, each for the given time. Go saves an input that fails in the package's testdata.
set -eu
cd "$(dirname "$0")/.."

grep -r --include='*_test.go' -o '^func Fuzz[A-Za-z0-9]*' . | while IFS=': ' read -r file _ target; do
	go test -run '^$' -fuzz "^$target\$" -fuzztime "$1" -fuzzminimizetime 100x "$(dirname "$file")" </dev/null
done
