import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { runSteps } from '#session-store';
import { connect } from '#sqlite';
import { parseQuery } from './query.js';
import { snippetOf } from './snippets.js';
import { Expressions, filterTerms, passagesOf, TIERS } from './terms.js';

const database = await connect(':memory:');
database.exec(
  "CREATE VIRTUAL TABLE t USING fts5 (terms, content = '', detail = none, tokenize = ascii)",
);

/** Returns the highlighted words of the text's snippet. Also checks that the index would list a matching text exactly once. */
async function marked(text: string, typed: string): Promise<string[] | undefined> {
  const query = parseQuery(typed);
  if (query.length === 0) return undefined;
  database.exec("INSERT INTO t (t) VALUES ('delete-all')");
  for (const terms of passagesOf(text))
    database.prepare('INSERT INTO t VALUES (?)').run(`${terms} ${filterTerms('k', 'user', false)}`);
  const expressions = new Expressions(query, { keys: { start: 'k', isExact: true } });
  const finds = (match: string): boolean =>
    Boolean(database.prepare('SELECT 1 FROM t (?)').get(match));
  const tiers = TIERS.filter((tier) => finds(expressions.inTier(tier)));
  const found = await runSteps(snippetOf(text, query));
  if (found) expect([tiers.length, finds(expressions.any)]).toEqual([1, true]);
  return found?.highlights.map(({ start, end }) => found.snippet.slice(start, end));
}

test.each([
  ['call retry_with_backoff()', 'retry_with_backoff', 'retry_with_backoff'],
  ['call retry_with_backoff()', 'backoff', 'backoff'],
  ['await getUserById(7)', 'GETUSERBYID', 'getUserById'],
  ['await getUserById(7)', 'user', 'getUserById'],
  ['a NullPointerException', 'NullPointer', 'NullPointerException'],
  ['parseHTTPResponse', 'http', 'parseHTTPResponse'],
  ['java.lang.NullPointerException', 'lang.NullPointer', 'lang.NullPointerException'],
  ['userService.getUser()', 'userService.get', 'userService.getUser'],
  ['userService.getUser()', 'Service.get', 'userService.getUser'],
  ['db.getUser()', 'db.get*', 'db.getUser'],
  ['if (isOk)', 'ok', 'isOk'],
  ['we migrated', 'migrat*,', 'migrated'],
  ['we migrated', '(migrat*)', 'migrated'],
  ['\x1b[?25lone\x1b(Btwo\x1b[K\x1b]0;title\x07three', '"one two three"', 'onetwothree'],
  ['on github', 'GitHub', 'github'],
  ['at /srv/app/src/auth/login.ts:42', 'auth/login.ts', 'auth/login.ts'],
  ['C:\\app\\auth\\login.ts', 'auth/login.ts', 'auth\\login.ts'],
  ['error TS2345: os.path.join', 'os.path.join', 'os.path.join'],
  ['\x1b[31mECONNRESET\x1b[0m', 'econnreset', 'ECONNRESET'],
  ['Un CAFÉ', 'cafe', 'CAFÉ'],
  ['un cafe\u0301 noir', 'café', 'cafe\u0301'],
  ['Straße', 'STRASSE', 'Straße'],
  ['İstanbul', 'istanbul', 'İstanbul'],
  ['Łódź', 'lodz', 'Łódź'],
  ['ΟΔΟΣ', 'οδός', 'ΟΔΟΣ'],
  ['Ошибка сети', 'ОШИБКА', 'Ошибка'],
  ['ｆｉｌｅ ﬁle', 'file', 'ｆｉｌｅ', 'ﬁle'],
  ['数据库连接失败了', '连接', '连接'],
  ['数据库连接失败了', '库', '库'],
  ['使用Redis缓存', 'redis', 'Redis'],
  ['データベースに接続', 'ﾃﾞｰﾀ', 'データ'],
  ['데이터베이스에서 오류', '데이터베이스'.normalize('NFD'), '데이터베이스'],
  ['การเชื่อมต่อฐานข้อมูลล้มเหลว', 'ฐานข้อมูล', 'ฐานข้อมูล'],
  ['डेटाबेस त्रुटि है', 'त्रुटि', 'त्रुटि'],
  ['مَرْحَبًا بكم', 'مرحبا', 'مَرْحَبًا'],
  ['שָׁלוֹם', 'שלום', 'שָׁלוֹם'],
  ['ship it🚀now', '🚀', '🚀'],
])('%j is found by %j', async (text, typed, ...marks) => {
  expect(await marked(text, typed)).toEqual(marks);
});

test.each([
  ['src/login.ts and auth', 'auth/login.ts'],
  ['backoff with retry', 'retry_with_backoff'],
  ['接着连', '连接'],
  ['かき', 'がき'],
  ['काम', 'कम'],
  ['ข้าว', 'ขาว'],
  ['concatenate', 'cat'],
  ['service.forgetUser', 'service.user'],
  ['userService.getUser', 'user.getUser'],
])('%j is not found by %j', async (text, typed) => {
  expect(await marked(text, typed)).toBeUndefined();
});

test('any piece between spaces finds its text, and no query is an error', async () => {
  const piece = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.string({ unit: 'grapheme' }),
    fc.string(),
  );
  const finds = fc.asyncProperty(piece, piece, piece, async (before, typed, after) => {
    const found = await marked(`${before} ${typed} ${after}`, typed);
    expect(found !== undefined).toBe(parseQuery(typed).length > 0);
  });
  await fc.assert(finds, { seed: 1, numRuns: 500 });
});

test('a snippet has no piece of a terminal code, wherever it is cut', async () => {
  const codes = '\x1b[?25l\x1b(B\x1b[38;5;196m'.repeat(20);
  for (let shift = 0; shift < 20; shift++) {
    const spaces = ' '.repeat(shift);
    const text = `${codes}${spaces}word${spaces}${codes}`;
    expect((await runSteps(snippetOf(text, parseQuery('word')))).snippet).toMatch(/^… ?word…$/);
  }
});

test('a query has at most 100 words, in phrases or not', () => {
  const words = Array.from({ length: 300 }, (_, at) => `w${at}`);
  for (const typed of [words.join(' '), `${words.join('.')}*`])
    expect(parseQuery(typed).flatMap((phrase) => phrase.words)).toEqual(words.slice(0, 100));
});

test('phrases that match at every word are shown where the rare one is', async () => {
  const typed = `${Array.from({ length: 12 }, (_, at) => '0.'.repeat(at + 1)).join(' ')} 1`;
  const text = '0,'.repeat(20_000);
  expect(await marked(text, typed)).toBeUndefined();
  expect((await marked(`${text}1`, typed)).at(-1)).toBe('1');
});
