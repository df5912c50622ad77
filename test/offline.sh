#!/usr/bin/env bash
# Runs the tests of real agent clients with only loopback, an empty home, and none of your variables.
# The arguments go to Jest, which has the projects "agents" and "hosts" here.
# ANABRANCH_TEST_NODE may name a folder with the Node.js to use.
set -euo pipefail
cd "$(dirname "$0")/.."

if ! unshare --map-root-user --net true 2>/dev/null; then
  echo 'Agent clients: NOT TESTED, since "unshare" cannot make a network namespace here.'
  exit
fi
home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT

unshare --map-root-user --net env -i HOME="$home" ANABRANCH_TEST_OFFLINE=1 \
  ANABRANCH_TEST_COMMAND="${ANABRANCH_TEST_COMMAND:-}" \
  PATH="${ANABRANCH_TEST_NODE:+$ANABRANCH_TEST_NODE:}$PATH:/usr/sbin:/sbin" \
  sh -c 'ip link set lo up && exec npm run --silent --no-update-notifier jest -- "$@"' sh "$@"
