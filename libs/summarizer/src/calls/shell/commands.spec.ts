import { expect, test } from '@jest/globals';
import { ran, stepsOf, used } from '../../../../../test/support/steps.js';

const KINDS = {
  read: [
    'cd a && ls | head',
    'git -C a log -3',
    'git branch -a',
    'grep -r "git push" .',
    'kubectl get pods',
    'gh release list',
    'curl -s localhost/x',
    'psql -c "select 1"',
    'ssh -i deploy-key host "cat a"',
    'for f in a b; do wc -l $f; done',
  ],
  plan: ['sleep 30'],
  edit: ['mkdir -p a && touch a/b', 'git restore a.c'],
  check: [
    'CI=1 timeout 60 npx jest',
    'uv run python -m pytest -q',
    'pnpm --filter web lint',
    'make',
    './tests/runtests.py migrations',
    'sed -i s/a/b/ a.go && go test ./...',
    'cargo build --release',
  ],
  run: ['python plot.py', 'git add -A', 'npm publish --dry-run', 'npm run dev'],
  action: [
    'npm test && git commit -am x',
    'sudo apt-get install -y jq',
    'pip install -e .',
    'npm run db:migrate',
    './deploy.sh staging',
    'curl -sX DELETE localhost/x',
    'curl -d a=1 localhost/x',
    'sqlite3 a.db "DELETE FROM t"',
    'gh pr create --fill',
    'terraform apply',
  ],
};

test.each(
  Object.entries(KINDS).flatMap(([kind, commands]) => commands.map((command) => [command, kind])),
)('%s is of the kind %s', (command, kind) => {
  expect(stepsOf(ran(command))[0].kind).toBe(kind);
});

test.each([
  [['/bin/bash', '-lc', 'echo "a b"'], '`echo "a b"`'],
  [['grep', 'a b', 'c.txt'], "`grep 'a b' c.txt`"],
  ['cd a\nmake \\\n  all', '`cd a ⏎ make all`'],
  ['echo `date`', '`` echo `date` ``'],
])('%j is shown as %s', (command, text) => {
  expect(stepsOf(used('shell', { command, timeout_ms: 5 }))[0].text).toBe(text);
});

test('of a long here-document only a start is shown, and what follows it stays', () => {
  const [{ text }] = stepsOf(
    ran(`cat > a.py <<EOF\nimport os\n${'work()\n'.repeat(900)}EOF\npython a.py`),
  );
  expect(text).toMatch(/^`cat > a\.py <<EOF ⏎ work\(\).{100,300}… ⏎ python a\.py`$/);
});

test('the patterns that were searched for are known', () => {
  const steps = stepsOf([
    ...ran(
      'grep -A 3 -rn "def save" . | grep -v test; rg -g "*.ts" -e one -e two; find . -name a.c',
    ),
    ...used('Grep', { pattern: 'useCart', path: 'src' }),
  ]);
  expect(steps.map(({ searched }) => searched)).toEqual([
    ['def save', 'one', 'two', 'a.c'],
    ['useCart'],
  ]);
});
