#!/usr/bin/env bash
# Installs the browser driver, unless it is already there. It brings no browser.
set -euo pipefail
cd "$(dirname "$0")"

[ node_modules/.package-lock.json -nt package-lock.json ] ||
  npm ci --ignore-scripts --no-audit --no-fund --loglevel=error
