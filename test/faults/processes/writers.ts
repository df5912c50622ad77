// Writers that go on until a fault stops them, and the check of what they were promised.

import { expect } from '@jest/globals';
import { user } from '../../support/messages.js';
import { until } from '../../support/waiting.js';

/** More than one append holds, so a message of this length is stored in several transactions. */
export const LARGE = 1_500_000;

export const appending = (...texts) => ['POST', 'messages', { messages: texts.map(user) }];

export const listed = async ({ api }) =>
  (await api.all('/v1/sessions')).map(({ key }) => key).sort();

/** Long texts are compared by their start and length, so that a failure can be read. */
export const brief = (texts) => texts.map((text) => `${text.slice(0, 12)} (${text.length})`);

const nextOf = ({ acknowledged: { length }, padding }) => [
  `${length}`,
  `${length}`.padEnd(padding),
];

const sendNext = (writer, session) =>
  session.keyed(`${writer.acknowledged.length}`).send(...appending(...nextOf(writer)));

/** Gives the refusal that stopped it, or the error of a request that had no answer. */
async function keepWriting(writer) {
  for (;;) {
    const { status, json } = await sendNext(writer, writer.session).catch((json) => ({ json }));
    if (status !== 200) return json;
    writer.acknowledged.push(nextOf(writer));
  }
}

/** One for each length of message, on a session of its own. Each command holds two messages. */
export async function startWriters({ api }, name, paddings) {
  const writers = paddings.map((padding, at) => {
    const writer = { session: api.session(`${name}${at}`), acknowledged: [], padding };
    return Object.assign(writer, { ended: keepWriting(writer) });
  });
  await until('each has written', () => writers.every(({ acknowledged }) => acknowledged.length));
  return writers;
}

/** The command that stopped the writer is whole or absent, and after a retry it is there once. */
export async function expectNothingLost(writer, { api }) {
  await writer.ended;
  const session = writer.session.on(api);
  const promised = brief(writer.acknowledged.flat());
  const withLast = [...promised, ...brief(nextOf(writer))];
  expect([promised, withLast]).toContainEqual(brief(await session.contents()));
  expect((await sendNext(writer, session)).status).toBe(200);
  expect(brief(await session.contents())).toEqual(withLast);
  expect((await session.get('verify')).ok).toBe(true);
}
