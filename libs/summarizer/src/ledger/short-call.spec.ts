import { expect, test } from '@jest/globals';
import { shortCall } from './short-call.js';

const PATHS = 'src/folder/file.ts '.repeat(20).trim();

test.each([
  [
    `\`git add ${PATHS} && git commit -m "$(cat <<'EOF' ⏎ Fix the export ⏎ It was slow. ⏎ EOF ⏎ )"\``,
    /^`git add src.*… && git commit -m "Fix the export…"`$/,
  ],
  [`\`# ${PATHS} ⏎ sleep 5 && make deploy\``, /^`… make deploy`$/],
  [`\`cat <<EOF > a.py ⏎ ${PATHS} ⏎ EOF ⏎ python a.py\``, /^`cat <<EOF > a.py … ⏎ python a.py`$/],
  [
    `send(body: "${PATHS}", to: ops, ticket: 12345678901234567891)`,
    /^send\(body: .*…, to: ops, ticket: 12345678901234567891\)$/,
  ],
])('%s keeps what it is about', (call, short) => {
  expect(shortCall(call, 150)).toMatch(short);
  expect(shortCall(call, 150).length).toBeLessThan(160);
});
