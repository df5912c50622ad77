import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { SqliteEventLog } from '#event-log';
import { ADA, appending, execute, storeOn } from '../../../../test/support/decisions.js';
import { scratchFolder } from '../../../../test/support/folders.js';
import { calls, range } from '../../../../test/support/messages.js';

test('pages give every event once and in order, hold whole commands, and stay small when events are large', async () => {
  const log = await SqliteEventLog.open(join(scratchFolder(), 'events.db'));
  const sessions = storeOn(log);
  // An event lists the ids of its tool calls. Each command here is two events, and the largest are stored in chunks.
  const idLengths = [
    ...Array(150).fill(1),
    ...Array(15).fill(400_000),
    1,
    ...Array(8).fill(900_000),
    1,
  ];
  for (const [at, length] of idLengths.entries())
    await execute(sessions, `s${at}`, ADA, appending([calls('x'.repeat(length))]));

  const seen = [];
  for (let page = {}; !page.atEnd;) {
    page = await sessions.feed.after(page.cursor);
    expect(JSON.stringify(page.events).length).toBeLessThan(5 * 2 ** 20);
    expect(page.events.length % 2).toBe(0);
    seen.push(...page.events.map(({ event }) => event.data.key ?? event.type));
  }
  expect(seen).toEqual(range(idLengths.length).flatMap((at) => [`s${at}`, 'MessagesAppended']));
  await log.close();
});
