#!/usr/bin/env bash
# Installs Codex, pi and OpenClaw for the tests in this folder, and the Node.js that they need (1.5 GB).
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
PATH=$PWD/node/bin:$PATH npm ci --ignore-scripts --no-audit --no-fund --loglevel=error
