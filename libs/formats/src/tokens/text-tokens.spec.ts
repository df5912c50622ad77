import { createHash } from 'node:crypto';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { estimateText } from './text-tokens.js';

const hashOf = (seed, encoding = 'hex') => createHash('sha256').update(`${seed}`).digest(encoding);
const uuidOf = (seed) =>
  hashOf(seed).replace(/(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5');
const linesOf = (length, line) => Array.from({ length }, (_, at) => line(at)).join('\n');

const PYTHON = `def overdue_loans(connection, today=None):
    """Yield each reader's address with the titles that are late."""
    today = today or datetime.date.today()
    rows = connection.execute("SELECT email, title, due FROM loans WHERE returned IS NULL")
    for email, group in itertools.groupby(sorted(rows), key=lambda row: row[0]):
        late = [title for _, title, due in group if (today - due).days > 14]
        if late:
            yield email, late
`;

const TEXTS = {
  'English prose': `The ferry left twenty minutes late, and nobody on board seemed to mind. Most of the passengers had made the crossing every week for years; they knew which benches stayed dry, and they didn't look up when the engine changed its note. Halfway over, a fog came down so suddenly that the captain slowed to a crawl and sounded the horn. "We'll be there by supper," he announced, "or, failing that, by breakfast."`,
  Markdown: `## What I changed

1. **Retries**: \`fetchInvoice()\` now backs off, up to 5 times.
2. **Config**: moved the timeout to \`config/billing.yaml\`.

| Suite | Before | After |
|-------|--------|-------|
| unit | 41/44 | 44/44 |
| integration | 7/9 | 9/9 |

- [ ] Ask whether the old endpoint can be removed`,
  Python: PYTHON,
  'Python as a call’s arguments': JSON.stringify({ path: 'library/loans.py', content: PYTHON }),
  TypeScript: `export async function loadShelves(ids: readonly string[]): Promise<Map<string, Shelf>> {
  const responses = await Promise.all(ids.map((id) => fetch(\`/api/shelves/\${id}\`)));
  const shelves = new Map<string, Shelf>();
  for (const [index, response] of responses.entries()) {
    if (!response.ok) throw new ShelfNotFoundError(ids[index], { cause: response.status });
    shelves.set(ids[index], (await response.json()) as Shelf);
  }
  return shelves;
}`,
  Go: `func (q *Queue) Drain(ctx context.Context, limit int) ([]Parcel, error) {
\tq.mu.Lock()
\tdefer q.mu.Unlock()
\tparcels := make([]Parcel, 0, limit)
\tfor len(parcels) < limit && q.head != nil {
\t\tif err := ctx.Err(); err != nil {
\t\t\treturn nil, fmt.Errorf("draining %s: %w", q.name, err)
\t\t}
\t\tparcels, q.head = append(parcels, q.head.parcel), q.head.next
\t}
\treturn parcels, nil
}`,
  Rust: `impl<'a> Iterator for Fields<'a> {
    type Item = Result<&'a str, ParseError>;

    fn next(&mut self) -> Option<Self::Item> {
        let rest = self.rest.take()?;
        match rest.split_once(self.separator) {
            Some(("", _)) => Some(Err(ParseError::Empty { column: self.column })),
            Some((field, tail)) => {
                self.rest = Some(tail);
                self.column += field.len() + 1;
                Some(Ok(field))
            }
            None => Some(Ok(rest)),
        }
    }
}`,
  C: `static int ring_push(struct ring *r, const uint8_t *buf, size_t len)
{
    if (len > RING_CAPACITY - r->used)
        return -ENOSPC;
    for (size_t i = 0; i < len; i++)
        r->data[(r->start + r->used + i) & (RING_CAPACITY - 1)] = buf[i];
    r->used += len; /* the reader polls this */
    return 0;
}`,
  'minified JSON': JSON.stringify(
    ['Lisbon', 'Oslo', 'Nairobi', 'Quito', 'Hanoi'].map((city, at) => ({
      id: 4810 + at * 37,
      city,
      position: { lat: 38.72 - at * 9.5, lon: at * 21.25 },
      tags: ['warehouse', 'open'],
      closedAt: null,
    })),
  ),
  'a log': linesOf(
    12,
    (at) =>
      `2025-03-14T09:${10 + at}:07.${311 + at * 53}Z WARN request=${uuidOf(at)} from 10.2.${at}.17 took ${at * 131}ms`,
  ),
  hashes: linesOf(10, (at) => hashOf(at)),
  base64: linesOf(10, (at) => hashOf(at, 'base64')),
  'a tree of files': `project/\n${linesOf(12, (at) => `│   ├── chapter-${at}.md`)}\n└── README.md\n${'─'.repeat(60)}`,
  Chinese: `我看了一下昨天晚上的日志，发现订单服务在凌晨两点左右重启了三次。原因应该是数据库连接池被占满，新的请求一直在排队，最后健康检查超时。建议先把慢查询找出来，给用户表加上索引，然后再考虑是否需要扩容。如果你同意，我现在就修改配置文件，并且补充一个测试，确保以后不会再出现同样的问题。`,
  Japanese: `昨夜のログを確認したところ、注文サービスが午前二時ごろに三回再起動していました。データベースの接続が足りなくなり、新しいリクエストが待たされたことが原因だと思われます。まず遅いクエリを調べて、ユーザーのテーブルにインデックスを追加しましょう。よろしければ、設定ファイルを修正してテストも書いておきます。`,
  Korean: `어젯밤 로그를 확인해 보니 주문 서비스가 새벽 두 시쯤 세 번 다시 시작되었습니다. 데이터베이스 연결이 부족해서 새로운 요청이 계속 기다린 것이 원인으로 보입니다. 먼저 느린 쿼리를 찾고 사용자 테이블에 인덱스를 추가하는 것이 좋겠습니다.`,
  Russian: `Я посмотрел вчерашние журналы и увидел, что около двух часов ночи сервис заказов трижды перезапускался. Похоже, закончились соединения с базой данных, и новые запросы слишком долго стояли в очереди. Предлагаю сначала найти медленные запросы и добавить индекс в таблицу пользователей. Если вы согласны, я исправлю настройки и напишу тест, чтобы ошибка не повторилась.`,
  German: `Ich habe mir die Protokolle von gestern angesehen: Der Bestelldienst wurde gegen zwei Uhr nachts dreimal neu gestartet. Vermutlich waren alle Verbindungen zur Datenbank belegt, sodass neue Anfragen zu lange warten mussten. Wir sollten zunächst die langsamen Abfragen finden und erst danach über größere Maschinen nachdenken.`,
  emoji: `Shipped 🚀🎉 thanks all 🙏\n✅ build ✅ lint ❌ docs ⚠️ flaky 🐛🐛\nLunch? 🍜🌮🥗 or 🍕 👍🏽\n😂😂 see you in 🇵🇹 ✈️ with the 👨‍👩‍👧 ❤️ 🧳🏖️`,
};

test.each(Object.entries(TEXTS))('the estimate is within 15%% of o200k_base for %s', (_, text) => {
  expect(Math.abs(estimateText(text) / countTokens(text) - 1)).toBeLessThanOrEqual(0.15);
});

test('only an empty text is free, and no run of one thing is free for long', () => {
  expect(estimateText('')).toBe(0);
  for (let code = 0; code <= 0xffff; code += code < 0x100 ? 1 : 0x3f) {
    expect(estimateText(String.fromCharCode(code))).toBeGreaterThan(0);
  }
  for (const unit of ['er', ' ', '\n', '=', 'é']) {
    expect(estimateText(unit.repeat(6400))).toBeGreaterThanOrEqual(100);
  }
});

const anyText = fc.string({
  unit: fc.oneof(
    fc.constantFrom(...' \t\r\n\\"-.=19erxQéя語─→😀', 'er'.repeat(100)),
    fc.string({ unit: 'binary', maxLength: 1 }),
  ),
  maxLength: 40,
});

test('no start of a text costs more than the text', () => {
  fc.assert(
    fc.property(anyText, anyText, (start, rest) => {
      expect(estimateText(start)).toBeLessThanOrEqual(estimateText(start + rest));
    }),
    { numRuns: 2000 },
  );
});

test('texts that are joined at a line break cost no more than they do apart', () => {
  fc.assert(
    fc.property(anyText, anyText, (a, b) => {
      const whole = estimateText(`${a}\n${b}`);
      expect(whole).toBeLessThanOrEqual(estimateText(`${a}\n`) + estimateText(b));
      expect(whole).toBeLessThanOrEqual(estimateText(a) + estimateText(`\n${b}`));
      expect(whole).toBeLessThanOrEqual(estimateText(a) + 1 + estimateText(b));
    }),
    { numRuns: 2000 },
  );
});
