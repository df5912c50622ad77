import { expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import { assistant, text, toolUse, user } from '../../support/messages.js';
import { rendered, repairsIn, TARGETS } from '../../support/providers/rendering.js';

test('an instance that has only the log renders the same bytes as the one that wrote it', async () => {
  const deployment = new Deployment();
  const session = (await deployment.serve()).api.session();
  const format = 'anthropic';
  const signed = assistant([{ type: 'thinking', thinking: '', signature: 's' }, text('Yes.')]);
  const { version: seen } = await session.append([user('Well?'), signed, user('And?')], { format });
  await session.append([toolUse('a'), user('Stop.'), toolUse('a'), user('Stop!')], { format });
  await session.append([signed], { format, seen });

  const elsewhere = session.on((await deployment.serve()).api);
  for (const provider of TARGETS) {
    const textOn = async (one) => (await one.send('GET', `context?for=${provider}`)).text;
    expect(await textOn(elsewhere)).toBe(await textOn(session));
  }
  expect(repairsIn(await rendered(elsewhere, format))).toEqual([
    'closed_call e4',
    'closed_call e6',
    'changed_call e6',
    'dropped_reasoning e8',
  ]);
});
