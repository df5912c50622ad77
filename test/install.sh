#!/usr/bin/env bash
# Installs the package as a user would, outside the checkout, and runs the demo, the console, the README's program
# and the integrations that need no framework.
# It packs the checkout, which builds it, unless it is given a package: a tarball, or a URL such as git+file://$PWD.
# A second argument names a new folder in which to leave the installation.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset "${!ANABRANCH_@}"
export ANABRANCH_DATA=$work/data SCARF_ANALYTICS=false

package=${1:-$work/$(cd "$checkout" && npm pack --silent --pack-destination "$work" | tail -n 1)}
mkdir -p "${2:-$work}"
cd "${2:-$work}"
echo '{"private":true,"type":"module"}' >package.json
npm install --no-audit --no-fund --loglevel=error "$package"
node_modules/.bin/anabranch demo | grep '(HEAD -> main) merge'

# The server itself uses `ai`, its providers, and the server side of MCP.
npm ls --all --parseable >installed.txt
grep -q '/node_modules/ai$' installed.txt
frameworks='@anthropic-ai/[^/]+|@langchain/[^/]+|langchain|@openai/[^/]+|openai|@modelcontextprotocol/(client|sdk)'
if grep -E "/node_modules/($frameworks)$" installed.txt; then
  echo 'Installing Anabranch has pulled in these frameworks.' >&2
  exit 1
fi

exec 3< <(exec node_modules/.bin/anabranch serve --port 0)
trap 'kill $!; rm -rf "$work"' EXIT
read -r -t 90 listening <&3
sed -n '/^```js$/,/^```$/{/^```/d;p}' "$checkout/README.md" |
  sed "s|new Anabranch({|& url: '${listening##* }',|" >program.js
node program.js | grep 'the upload is slow'
node -e "fetch(process.argv[1]).then((page) => page.text()).then(console.log)" "${listening##* }" | grep -o 'assets/index-.*js'

cat >integrations.js <<'PROGRAM'
import { ModelMessageStore } from 'anabranch/ai-sdk';

await new ModelMessageStore('installed').save([{ role: 'user', content: 'saved by the store' }]);
const params = { name: 'read_context', arguments: { session: 'installed' } };
const answer = await fetch(`${process.env.ANABRANCH_URL}/mcp`, {
  method: 'POST',
  headers: { 'content-type': 'application/json', accept: 'application/json, text/event-stream' },
  body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params }),
});
console.log(await answer.text());
PROGRAM
ANABRANCH_URL=${listening##* } node integrations.js | grep -o 'saved by the store'
