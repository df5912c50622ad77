// Commands are sent straight on the bus here, with no HTTP request behind them.

import { afterAll, beforeAll, expect, jest, test } from '@jest/globals';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import { ADA } from '../../../test/support/decisions.js';
import { scratchFolder } from '../../../test/support/folders.js';
import { assistant, user } from '../../../test/support/messages.js';
import { until } from '../../../test/support/waiting.js';
import { Fork } from './features/branches/fork.command.js';
import { Restore } from './features/branches/restore.command.js';
import { GetJob } from './features/jobs/jobs.queries.js';
import { Merge } from './features/merges/merge.command.js';
import { AppendMessage } from './features/messages/append-message.command.js';
import { GetContext } from './features/messages/get-context.query.js';
import { Settings } from './platform/settings/settings.js';

// It requires an ES module, which Jest cannot do before Node.js 24. The server has no middleware.
jest.unstable_mockModule('@fastify/middie', () => ({ default: async () => undefined }));

let app;
beforeAll(async () => {
  const { createApp } = await import('./create-app.js');
  app = await createApp(new Settings({ data: scratchFolder() }, false));
  await app.init();
});
afterAll(() => app.close());

const send = (Command, key, request, exactText) =>
  app.get(CommandBus).execute(new Command({ key, caller: ADA, request, exactText }));
const ask = (Query, key, request) => app.get(QueryBus).execute(new Query({ key, request }));

async function textsIn(key) {
  const { messages } = await ask(GetContext, key, {});
  return messages.map(({ text }) => Buffer.from(text).toString());
}

test('a plain message is stored, and an exact text is stored as it is', async () => {
  await send(AppendMessage, 'plain', { messages: [user('a')] });
  const text = '{ "role": "assistant", "content": "b", "n": 1.0 }';
  await send(
    AppendMessage,
    'plain',
    { messages: [JSON.parse(text)] },
    new Map([['messages', `[${text}]`]]),
  );
  expect(await textsIn('plain')).toEqual([JSON.stringify(user('a')), text]);
});

test('the saga has a merge summarised by sending commands, and a restore takes it back', async () => {
  const sent = [];
  app.get(CommandBus).subscribe((command) => sent.push(command.constructor.name));
  await send(AppendMessage, 's', { messages: [user('Why is it slow?')] });
  await send(Fork, 's', { name: 'idea' });
  await send(AppendMessage, 's', {
    branch: 'idea',
    messages: [assistant('The index is missing.')],
  });
  const { id } = await send(Merge, 's', { sources: ['idea'] });
  await until('the summary is reported', () => sent.includes('ReportSummary'));
  expect(sent.slice(3, 7)).toEqual(['Merge', 'RunJob', 'ClaimJob', 'ReportSummary']);

  const job = await ask(GetJob, 's', { id, wait: 60 });
  expect((await textsIn('s')).join()).toContain('The index is missing.');
  await send(Restore, 's', { ref: job.before });
  expect(await textsIn('s')).toHaveLength(1);
});
