#!/usr/bin/env bash
# Installs Codex, pi, OpenClaw and the Node.js that they need (1.5 GB), unless they are already there.
# Claude Code comes from test/agents/install.sh.
set -euo pipefail
cd "$(dirname "$0")/tools"

# OpenClaw asks for Node.js 24.16 or a later 24.
if [ ! -x node/bin/node ]; then
  if node -e 'const [major, minor] = process.versions.node.split("."); process.exit(major == 24 && minor >= 16 ? 0 : 1)'; then
    mkdir -p node/bin
    ln -sf "$(command -v node)" node/bin/node
  elif command -v micromamba >/dev/null; then
    micromamba create --quiet --yes --prefix "$PWD/node" --channel conda-forge 'nodejs=24.16'
  else
    echo 'These tools need Node.js 24.16 or a later 24. Run this with that version, or install micromamba.' >&2
    exit 1
  fi
fi
[ node_modules/.package-lock.json -nt package-lock.json ] ||
  PATH=$PWD/node/bin:$PATH npm ci --ignore-scripts --no-audit --no-fund --loglevel=error
