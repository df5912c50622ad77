import { expect, test } from '@jest/globals';
import { call } from '../../../../../test/support/messages.js';
import { changesIn, ran, stepsOf, used } from '../../../../../test/support/steps.js';

const DIFF =
  'diff --git a/src/a.c b/src/a.c\n--- a/src/a.c\n+++ b/src/a.c\n@@ -1 +1 @@\n-old\n+new';
const EDITING = `p = "src/a.c"\ns = open(p).read()\nopen(p, "w").write(s.replace("old", "new"))`;

test.each([
  ["cat > src/a.c <<'EOF'\nnew\nEOF", undefined],
  ['cat <<EOF >src/a.c\nnew\nEOF', undefined],
  ['echo new | sudo tee -a src/a.c > /dev/null', undefined],
  ["cd src && sed -i.bak -e '3,9s|old|new|g' a.c", 'old'],
  ["F=src/a.c; sed -i '' '/x/a\\\nnew' $F", undefined],
  ["perl -pi -e 's/old/new/' src/a.c", 'old'],
  [`git apply <<'END'\n${DIFF}\nEND`, 'old'],
  [`python3 - <<'PY'\n${EDITING}\nPY`, 'old'],
  [`node -e "fs.writeFileSync('src/a.c', text.replace('old', 'new'))"`, 'old'],
  [`bash -c 'printf new >> src/a.c'`, undefined],
])('%j changes a file, and has its new text', (command, replaced) => {
  expect(stepsOf(ran(command))).toMatchObject([{ kind: 'edit' }]);
  expect(stepsOf(ran(command))[0].files).toEqual([
    { path: 'src/a.c', change: 'changed', written: 'new', replaced },
  ]);
});

test.each([
  [
    'mv a.txt b.txt; cp c.txt docs/',
    { 'a.txt': 'deleted', 'b.txt': 'changed', 'docs/c.txt': 'changed' },
  ],
  ['git rm -q a.md && git checkout -- Makefile', { 'a.md': 'deleted', Makefile: 'changed' }],
  ['python gen.py --n 1.5 > out.json 2>&1', { 'out.json': 'changed' }],
  ['grep "a > b.txt" c.txt 2>/dev/null; rm *.tmp; git rm --cached d.md', {}],
  ["cat <<'EOF'\nrm a.txt\nEOF", {}],
  [`git commit -m "$(cat <<'EOF'\nIt's 1) a > b.txt\nEOF\n)" && touch c`, { c: 'changed' }],
  [`python -c "print(open('a.txt').read())"`, {}],
])('%j makes the changes %j', (command, changes) => {
  expect(changesIn(stepsOf(ran(command)))).toEqual(changes);
});

test('a script or a patch that was written earlier changes its files when it is run', () => {
  const steps = stepsOf([
    ...used('Write', { file_path: '/tmp/fix.py', content: EDITING }),
    ...ran('python /tmp/fix.py'),
    ...ran(`cat > p.diff <<EOF\n${DIFF}\nEOF`),
    ...ran('patch -p1 < p.diff'),
  ]);
  expect(steps.map((step) => Object.keys(changesIn([step])))).toEqual([
    ['/tmp/fix.py'],
    ['src/a.c'],
    ['p.diff'],
    ['src/a.c'],
  ]);
});

test.each([
  ['sed -i s/a/b/ a.py && pytest', '1 failed', { 'a.py': 'changed' }],
  ['pytest | tee log.txt && touch done', '1 failed', { 'log.txt': 'changed' }],
  ['sed -i s/a/b a.py && pytest', "sed: -e expression #1: unterminated `s' command", {}],
  ['echo x > no/a.py; pytest', 'bash: line 1: no/a.py: No such file or directory', {}],
  ['rm a b', "rm: cannot remove 'b': Permission denied", { a: 'deleted' }],
  [`python - <<EOF\n${EDITING}\nEOF\nmake`, 'Traceback:\n  File "<stdin>", line 2', {}],
])('%j, which fails with %j, has made the changes %j', (command, output, changes) => {
  expect(changesIn(stepsOf(ran(command, `Exit code 1\n${output}`)))).toEqual(changes);
});

test('a call that failed, was refused or got no result changes nothing', () => {
  const steps = stepsOf([
    ...used('Edit', { file_path: 'a.ts' }, 'Error: no match'),
    ...ran('echo x > b.ts', 'The user rejected this command.'),
    call('b', 'write', { path: 'c.ts' }),
  ]);
  expect(steps.flatMap(({ files }) => files)).toEqual([
    { path: 'a.ts' },
    { path: 'b.ts' },
    { path: 'c.ts' },
  ]);
});

test.each([
  ['Edit', { file_path: 'a', old_string: 'old', new_string: 'new' }],
  ['MultiEdit', { file_path: 'a', edits: [{ old_string: 'old', new_string: 'new' }] }],
  ['str_replace_editor', { command: 'str_replace', path: 'a', old_str: 'old', new_str: 'new' }],
  ['replace_in_file', { path: 'a', diff: '------- SEARCH\nold\n=======\nnew\n+++++++ REPLACE' }],
  ['search_replace', { file_path: 'a', search: 'old', replace: 'new' }],
  ['apply_patch', { input: '*** Begin Patch\n*** Update File: a\n@@\n-old\n+new\n*** End Patch' }],
])('%s is an edit with both of its texts', (tool, input) => {
  expect(stepsOf(used(tool, input))).toMatchObject([
    {
      kind: 'edit',
      text: `${tool}(a)`,
      files: [{ path: 'a', change: 'changed', written: 'new', replaced: 'old' }],
    },
  ]);
});

test('a patch moves and deletes files', () => {
  const input = '*** Update File: d.rs\n*** Move to: e.rs\n*** Delete File: f.rs';
  expect(changesIn(stepsOf(used('apply_patch', { input })))).toEqual({
    'd.rs': 'deleted',
    'e.rs': 'changed',
    'f.rs': 'deleted',
  });
});

test('git lists what a program changed, but neither history nor what was changed before', () => {
  const steps = stepsOf([
    ...ran('git status -s', ' M mine.md'),
    ...ran('./generate'),
    ...ran('git status -s', ' M mine.md\n D old.c\n?? junk.txt'),
    ...ran('git diff', DIFF),
    ...ran('git diff --stat', ' b.c | 2 +-\n 1 file changed'),
    ...ran('git diff HEAD~3', DIFF.replaceAll('a.c', 'history.c')),
  ]);
  expect(changesIn(steps)).toEqual({ 'old.c': 'deleted', 'src/a.c': 'changed', 'b.c': 'changed' });
});

test('a file has one path, whether a call names it in full or not', () => {
  const steps = stepsOf([...used('read', { path: '/repo/src/a.ts' }), ...ran('touch ./src/a.ts')]);
  expect(steps.flatMap(({ files }) => files)).toEqual([
    { path: '/repo/src/a.ts' },
    { path: '/repo/src/a.ts', change: 'changed' },
  ]);
});

test('an edit without a path is of the file that its answer says is open', () => {
  const output = 'Text replaced.\n(Open file: /w/a.py)\n(Current directory: /w)\nbash-$';
  expect(changesIn(stepsOf(used('edit', { search: 'a', replace: 'b' }, output)))).toEqual({
    '/w/a.py': 'changed',
  });
});
