#!/usr/bin/env bash
# Walks the helpdesk example through the four steps on a throwaway server.
# It runs ice and waid from $BIN, by default the project's bin/.
set -euo pipefail

cd "$(dirname "$0")/../.."
PATH="$(cd "${BIN:-bin}" && pwd):$PATH"
unset "${!ICE_@}" "${!WAID_@}"
scratch=$(mktemp -d)
export ICE_HOME=$scratch/home

server=
clean_up() {
  if [[ $server ]] && kill "$server" 2>/dev/null; then wait "$server" || true; fi
  rm -rf "$scratch"
}
trap clean_up EXIT
trap 'exit 130' INT TERM

start_server() {
  mkfifo "$scratch/stdout"
  ice dev --data "$scratch/data" --grpc-listen 127.0.0.1:0 --http-listen 127.0.0.1:0 >"$scratch/stdout" 2>"$scratch/log" &
  server=$!
  exec 3<"$scratch/stdout"
  while read -r -t 120 label _ <&3; do
    if [[ $label == HTTP ]]; then return; fi
  done
  cat "$scratch/log" >&2
  echo "The server did not start." >&2
  exit 1
}

step() { printf '\n== %s\n' "$1"; }

run() {
  printf '\n$ %s\n' "$*"
  "$@"
}

# check TOOL GATE shows the check's answer, and stops the demo if it is not GATE.
check() {
  local answer
  answer=$(run ice check demo/helpdesk "$1") || true
  echo "$answer"
  if [[ $answer != *$'\n'"$2: "* ]]; then
    echo "Expected $2." >&2
    exit 1
  fi
}

step "Start a throwaway server and log in, as an ICE admin and as a member of tenant demo"
start_server
run ice login --env local --tenant ice
run waid login --env local --tenant demo

step "1. The developer syncs the exposed tools"
run waid app sync --in examples/helpdesk
check create_ticket NOT_PUBLISHED

step "2. The ICE admin publishes the candidate"
run ice publish "$(ice candidate list demo/helpdesk -q)"
check create_ticket NOT_INSTALLED

step "3. The tenant's installer installs the version"
run ice install demo/helpdesk@1
check create_ticket NOT_GRANTED

step "4. The installer grants its tools"
run ice grant demo/helpdesk@1 --to role:editor --all-tools
check create_ticket LIVE
run ice tools

step "The denied tool never left the developer's machine"
check admin.reset_tenant UNKNOWN_TOOL

step "Stop the server and remove its data"
