import { expect, test } from '@jest/globals';
import { assistant, range } from '../../../../test/support/messages.js';
import { listIn, summaryOf, thread, used } from '../../../../test/support/summaries.js';

const filesIn = async (messages, options) =>
  listIn((await summaryOf(messages, options)).text, 'Files touched');
const write = (path, content) => used('Write', { file_path: path, content });

test('an edit shows the lines that it added, and the names that are new', async () => {
  const [before, after] = ['const a = oldLimit;', 'const a = oldLimit;\nconst retryBudget = 7;'];
  expect(
    await filesIn(used('Edit', { file_path: 'a.ts', old_string: before, new_string: after })),
  ).toEqual(['a.ts (changed): retryBudget\n    New text: const retryBudget = 7;']);
});

test.each([
  [
    'a.py',
    'class Uploader:\n    def flush(self): pass\nMAX_ROWS = 3',
    ['Uploader', 'flush', 'MAX_ROWS'],
  ],
  ['a.go', 'func (s *Store) Reindex() {}', ['Reindex']],
  ['a.rs', 'pub struct RowCursor;', ['RowCursor']],
  ['a.css', '.export-banner { color: red }', ['export-banner']],
  ['a.yml', 'upload_timeout: 30', ['upload_timeout']],
])('%s introduces its names', async (path, content, names) => {
  const [file] = await filesIn(write(path, content));
  expect(file.split('\n')[0].split(': ')[1].split(', ').sort()).toEqual(names.sort());
});

test('where room is short, declarations and names that were spoken of outlast local ones', async () => {
  const locals = range(900)
    .map((at) => `  const scratchValue${at} = 1;`)
    .join('\n');
  const messages = [
    ...write('a.ts', `export function mergeRows() {\n${locals}\n}`),
    assistant('scratchValue7 is a flag.'),
  ];
  let { text } = await summaryOf(messages, { maxTokens: 300 });
  for (const at of range(3))
    ({ text } = await summaryOf(
      [text, ...write(`${at}.ts`, locals.replaceAll('scratch', `other${at}`))],
      { maxTokens: 300 },
    ));
  expect(listIn(text, 'Files touched')[0]).toMatch(/^a.ts \(changed\): .*mergeRows/);
  expect(listIn(text, 'Files touched')[0]).toMatch(/scratchValue7\b/);
  expect(text).toMatch(/Left out.*\d+ names/);
});

test('an edit that was undone is not shown as the text of its file', async () => {
  const { text } = await summaryOf([
    ...write('src/a.ts', 'retry(3)'),
    ...used('bash', { command: 'git checkout src/a.ts' }),
  ]);
  expect(listIn(text, 'Actions carried out')).toEqual(['`git checkout src/a.ts` [e4]']);
  expect(text).not.toContain('retry(3)');
});

test('the files of a folder that was deleted go with it', async () => {
  const messages = [
    ...write('demo/a/x.py', ''),
    ...used('bash', { command: 'rm -rf demo' }),
    ...write('demo/y.py', ''),
  ];
  expect(await filesIn(messages)).toEqual(['demo (deleted)', 'demo/y.py (changed)']);
});

test('two branches that change one file each have their own names', async () => {
  const threads = ['Redis', 'Disk'].map((branch) =>
    thread(write('a.ts', `const use${branch} = 1`), { branch }),
  );
  const files = await filesIn([], { threads });
  expect(files.map((file) => file.split('\n')[0])).toEqual([
    'On Redis: a.ts (changed): useRedis',
    'On Disk: a.ts (changed): useDisk',
  ]);
});

test('a file is listed once under its full path, with what last happened to it', async () => {
  expect(
    await filesIn([
      ...used('Read', { file_path: '/repo/src/a.ts' }),
      ...used('bash', { command: 'touch src/a.ts b.ts' }),
      ...used('bash', { command: 'rm b.ts' }),
    ]),
  ).toEqual(['/repo/src/a.ts (changed)', 'b.ts (deleted)']);
});

test.each(['/home/ann/work/shop', 'C:\\Users\\ann\\shop'])(
  'the folder %s is written once',
  async (root) => {
    const paths = ['a', 'b', 'c'].map((name) =>
      [root, 'src', `${name}.ts`].join(root[0] === '/' ? '/' : '\\'),
    );
    const { text, changedFiles } = await summaryOf(paths.flatMap((path) => write(path, '')));
    expect(text.split(root)).toHaveLength(2);
    expect(text).toMatch(/\$ROOT.src.a\.ts/);
    expect(changedFiles).toEqual(paths);
    expect((await summaryOf([text])).changedFiles).toEqual(paths);
  },
);

test('changed files are kept before those that were only read', async () => {
  const reading = range(900).flatMap((at) => used('Read', { file_path: `src/${at}.ts` }));
  expect((await filesIn([...write('a.ts', ''), ...reading]))[0]).toBe('a.ts (changed)');
});

test("sed's & is shown as the text that it stands for", async () => {
  const command = "sed -i 's/reserve/await & \\& more/' a.ts";
  expect(await filesIn(used('bash', { command }))).toEqual([
    'a.ts (changed)\n    New text: await reserve & more',
  ]);
});
