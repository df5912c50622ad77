#!/usr/bin/env bash
# Installs the large packages that the tests of agent clients need, unless they are already there.
set -euo pipefail
cd "$(dirname "$0")"

# Two of these packages ask for Node.js 22, and are tested on Node.js 20 all the same. The log level hides that warning.
[ node_modules/.package-lock.json -nt package-lock.json ] ||
  npm ci --ignore-scripts --no-audit --no-fund --loglevel=error

# The project's own install has these two SDKs for their types: its "overrides" leave out the Claude Code
# program and hold back `openai`. Links take their place, so that tests, examples and the code under test
# all load the same, complete copy.
for name in @anthropic-ai/claude-agent-sdk @openai/agents; do
  pinned=$(node -p "require('../../package.json').devDependencies['$name']")
  if [ "$(node -p "require('./package.json').dependencies['$name']")" != "$pinned" ]; then
    echo "test/agents/package.json must name $name $pinned, as package.json does." >&2
    exit 1
  fi
  if [ ! -L "../../node_modules/$name" ]; then
    rm -rf "../../node_modules/$name"
    ln -s "../../test/agents/node_modules/$name" "../../node_modules/$name"
  fi
done
