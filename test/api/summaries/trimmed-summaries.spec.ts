import { beforeAll, describe, expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import { claude, jsonLines } from '../../support/log-lines.js';
import { assistant, calls, result, turns, user } from '../../support/messages.js';
import { importInto, rendered, repairsIn, TARGETS } from '../../support/providers/rendering.js';

let api;
beforeAll(async () => ({ api } = await new Deployment().serve()));

const padded = (mark) => `${mark}${' pad'.repeat(50)}`;

/** What stays as the budget shrinks, each different answer once. Every one has to suit both providers. */
async function stages(session) {
  const seen = new Set();
  const whole = await session.get('context');
  let smallest;
  for (let maxTokens = 1; maxTokens < whole.tokens; maxTokens += 12) {
    const context = await session.get('context', { maxTokens });
    smallest ??= context.tokens;
    expect(context.tokens).toBeLessThanOrEqual(Math.max(maxTokens, smallest));
    for (const provider of TARGETS) {
      const { repairs } = await rendered(session, provider, { maxTokens });
      expect(repairs).toEqual(context.repairs);
    }
    const marks = JSON.stringify(context.messages).match(/\b(m\d|TASK|FOUND\d)(?= pad)/g);
    seen.add(`${marks.join(' ')}: ${repairsIn(context)}`);
  }
  return [...seen].reverse();
}

describe("maxTokens keeps a compaction's summary longer than the turns after it", () => {
  const LATER = turns(5, { from: 3, tokens: 50 });

  test.each([
    ['a summary', { summary: padded('TASK') }],
    ["a caller's prompt", { messages: [user(padded('TASK'))] }],
    ["a caller's prompt and reply", { messages: [user('So far?'), assistant(padded('TASK'))] }],
  ])('when it is %s', async (_, given) => {
    const session = api.session();
    await session.append([...turns(2), ...LATER]);
    await session.compact({ keepFrom: 'e3', ...given });
    expect(await stages(session)).toEqual([
      'TASK m5 m6 m7: trimmed e3',
      'TASK m7: trimmed e3',
      'm7: trimmed e8',
    ]);
  });

  test("when it is a tool's own", async () => {
    const session = api.session();
    const lines = [
      claude.user('q', null),
      claude.reply('a', 'q'),
      claude.boundary('b', 'a'),
      claude.user('s', 'b', { isCompactSummary: true, content: padded('TASK') }),
      claude.user('m1', 's', { content: padded('m1') }),
      claude.reply('r', 'm1'),
      claude.user('m2', 'r', { content: padded('m2') }),
    ];
    await importInto(session, jsonLines(lines));
    expect(await stages(session)).toEqual(['TASK m2: trimmed e5', 'm2: trimmed e4']);
  });

  test('when it cuts a run of tool calls, and the line after it is the last prompt', async () => {
    const session = api.session();
    const exchange = (id) => [calls(id), result(id, padded(id))];
    await session.append([user('Go.'), ...['m1', 'm2', 'm3', 'm4'].flatMap(exchange)]);
    await session.compact({ keepFrom: 'e4', summary: padded('TASK') });
    expect(await stages(session)).toEqual([
      'TASK m3 m4: trimmed e4',
      'TASK m4: trimmed e4',
      'm4: trimmed e10',
    ]);
  });
});

test("merges' summaries outlast ordinary turns, and go before the compaction's", async () => {
  const session = api.session();
  const say = (count, from) => session.append(turns(count, { from, tokens: 50 }));
  const merge = async (name) => {
    await session.fork(name, 'e1');
    await session.append([assistant(name)], { branch: name });
    await session.merge([name], { summary: padded(name) });
  };
  await say(2, 1);
  await session.compact({ summary: padded('TASK') });
  await say(2, 3);
  await merge('FOUND1');
  // This one lands after a prompt, which it needs to have before it.
  await say(1, 5);
  await merge('FOUND2');
  await say(2, 6);
  expect(await stages(session)).toEqual([
    'TASK FOUND1 m5 FOUND2 m6 m7: trimmed e4',
    'TASK FOUND1 m5 FOUND2 m7: trimmed e4',
    'TASK m5 FOUND2 m7: trimmed e4',
    // The room that a summary is too large for goes to what is smaller.
    'TASK FOUND1 m7: trimmed e4',
    'TASK m6 m7: trimmed e4',
    'TASK m7: trimmed e4',
    'm7: trimmed e3',
  ]);
});
