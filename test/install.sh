#!/usr/bin/env bash
# Installs the package as a user would, outside the checkout, and runs the demo and the README's program.
# With an argument, such as git+file://$PWD, it installs that in place of a packed tarball.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset "${!ANABRANCH_@}"
export ANABRANCH_DATA=$work/data SCARF_ANALYTICS=false

package=${1:-$work/$(cd "$checkout" && npm pack --silent --pack-destination "$work" | tail -n 1)}
cd "$work"
echo '{"private":true,"type":"module"}' >package.json
npm install --no-audit --no-fund --loglevel=error "$package"
node_modules/.bin/anabranch demo | grep '(HEAD -> main) merge'

exec 3< <(exec node_modules/.bin/anabranch serve --port 0)
trap 'kill $!; rm -rf "$work"' EXIT
read -r -t 90 listening <&3
sed -n '/^```js$/,/^```$/{/^```/d;p}' "$checkout/README.md" |
  sed "s|new Anabranch({|& url: '${listening##* }',|" >program.js
node program.js | grep 'the upload is slow'
