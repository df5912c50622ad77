// The commands that all hosts share, with a stand-in for the host. test/hosts runs the real ones.

import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, beforeEach, expect, test } from '@jest/globals';
import { Anabranch } from '#client';
import { pagesOf } from '#terminal';
import { Deployment } from '../../support/deployment.js';
import { scratchFolder } from '../../support/folders.js';
import { conversationStandIn, hookFor, messageIdsIn } from '../../support/agents/host-stand-in.js';

let client, hook, folder;

beforeAll(async () => {
  const { url } = await new Deployment().serve({ REQUIRE_FENCE: true });
  client = new Anabranch({ url });
});

beforeEach(() => {
  [hook, folder] = [hookFor(client), scratchFolder()];
});

const begin = (fields, on = hook) => conversationStandIn(on, { folder, ...fields });

async function saved(line, fields, on) {
  const conversation = begin(fields, on);
  await conversation.turn(1);
  expect((await conversation.command(`checkpoint save ${line}`)).text).toContain('Saved');
  return conversation;
}

test('a restore brings back the model, and withdraws or names the later approvals', async () => {
  const early = { name: 'Read', isRevocable: true };
  const one = await saved('base', { model: 'small', approvals: [early] });
  one.request.model = 'large';
  one.request.approvals = [
    early,
    { name: 'Accept edits', isRevocable: true },
    { name: 'Bash(rm:*)', isRevocable: false },
  ];
  await one.turn(2);
  const reply = await one.command('checkpoint restore base');
  expect(reply).toMatchObject({ model: 'small', revoke: ['Accept edits'] });
  expect(reply.text).toMatch(/withdrawn:\n {2}Accept edits\n.*still stand.*\n {2}Bash\(rm:\*\)/);
  expect(reply.text).not.toContain('Read');
});

test('a restore to where no approvals were recorded withdraws none, and names them', async () => {
  const one = await saved('base', { approvals: [{ name: 'Write', isRevocable: true }] });
  expect(await one.command('checkpoint restore id:a1')).toMatchObject({
    revoke: [],
    text: expect.stringMatching(/not recorded.*\n {2}Write/),
  });
});

test('a restore can be undone from the conversation that it left', async () => {
  const one = await saved('base');
  await one.turn(2);
  const { transcriptPath } = one.request;
  const [, undo] = (await one.command('checkpoint restore base')).text.match(/To undo: \/(.*)/);
  one.request.transcriptPath = transcriptPath;
  expect((await one.command(undo)).text).toContain('Restored main');
  expect(await messageIdsIn(client.session(one.key))).toBe('q1 a1 q2 a2');
});

test("a new conversation can branch from an earlier one's checkpoint", async () => {
  const { key } = await saved('base');
  await begin().command('session branch retry --from base');
  expect(await messageIdsIn(client.session(key), 'retry')).toBe('q1 a1');
});

test("the checkpoints of a label's sessions come in pages", async () => {
  const [label, expected] = [randomUUID(), []];
  for (const name of ['a', 'a2', 'b', 'other']) {
    const session = client.session(`${label}:${name}`);
    await session.put({ labels: name === 'other' ? [] : [label] });
    for (const checkpoint of ['x', 'y', 'z']) {
      await session.saveCheckpoint(checkpoint);
      if (name !== 'other') expected.push(`${session.key} ${checkpoint}`);
    }
  }
  const found = [];
  for await (const { items } of pagesOf({}, (page) =>
    client.checkpoints({ ...page, label, limit: 2 }),
  ))
    found.push(...items.map(({ session, name }) => `${session} ${name}`));
  expect(found).toEqual(expected);
});

test('a command that the host cannot follow now moves nothing', async () => {
  const one = await saved('base');
  await one.command('session branch idea');
  await one.turn(2);
  await one.command('session switch main');
  one.request.details = { obstacle: 'A turn is running.' };
  for (const line of ['session merge idea', 'session switch idea', 'checkpoint restore idea'])
    expect(await one.command(line)).toEqual({ text: 'A turn is running.', failed: true });
  const session = client.session(one.key);
  expect([await messageIdsIn(session), (await session.get()).activeBranch]).toEqual([
    'q1 a1',
    'main',
  ]);
});

test('a model that is chosen just before a checkpoint belongs to it', async () => {
  const one = await saved('before', { model: 'small' });
  one.request.model = 'large';
  await one.command('checkpoint save after');
  expect((await one.command('checkpoint restore before')).model).toBe('small');
  one.request.model = 'small';
  expect((await one.command('checkpoint restore after')).model).toBe('large');
});

test("a new conversation finds its project's checkpoints, and nobody else's", async () => {
  const other = await saved('elsewhere --task Other project', { folder: scratchFolder() });
  await saved('theirs --task Other user', {}, hookFor(client, { user: 'bob' }));
  const earlier = await saved('base --task "JWT rotation" --next Rotate');
  await earlier.turn(2);

  const next = begin();
  const told = await next.event('start');
  for (const text of [told.text, told.context, (await next.command('checkpoint list')).text]) {
    expect(text).toMatch(/base[^]*JWT rotation[^]*Rotate/);
    expect(text).not.toMatch(/elsewhere|theirs/);
  }
  expect(await next.command('checkpoint restore elsewhere')).toMatchObject({ failed: true });
  expect((await next.command('checkpoint restore base')).text).toContain(earlier.key);
  await next.turn(3, 'a1');
  expect(await messageIdsIn(client.session(earlier.key))).toBe('q1 a1 q3 a3');
  expect(
    (await next.command(`checkpoint show elsewhere --session ${other.key}`)).context,
  ).toContain('Other project');

  await next.command('checkpoint delete base');
  expect(await begin().event('start')).toEqual({ text: '' });
});

test('of checkpoints with one name the newest is restored, and none is deleted on a guess', async () => {
  await saved('base');
  const newest = await saved('base');
  expect((await begin().command('checkpoint delete base')).text).toContain('Several sessions');
  expect((await begin().command('checkpoint restore base')).text).toContain(
    `${newest.key}, the newest of 2`,
  );
});

test('the model gets a briefing only from another conversation, with warnings of files', async () => {
  writeFileSync(join(folder, 'a.txt'), 'one');
  const one = await saved('base --task Parse --file a.txt');
  writeFileSync(join(folder, 'a.txt'), 'two');
  const own = await one.command('checkpoint show base');
  expect(own).toEqual({ text: expect.stringContaining('a.txt has changed') });
  expect((await begin().command('checkpoint show base')).context).toMatch(/Parse[^]*has changed/);
});

test('a chat reaches no other session, not even one whose key starts with its own', async () => {
  const chat = `chat:${randomUUID()}:4`;
  await saved('secret --task Private', { details: { chat: `${chat}2` } });
  const one = begin({ details: { chat } });
  await one.turn(1);
  const lines = [
    'checkpoint list',
    'checkpoint show secret',
    'checkpoint restore secret',
    `checkpoint list --session ${chat}2`,
    `checkpoint show secret --session ${chat}2`,
    `session switch main --session ${chat}2`,
    `session branch x --session ${chat}2`,
  ];
  for (const line of lines) {
    const { text, ...rest } = await one.command(line);
    expect(text).not.toContain('Private');
    expect(rest).toEqual(line === 'checkpoint list' ? {} : { failed: true });
  }
  expect(await one.event('start')).toEqual({ text: '' });
  expect((await one.command('checkpoint save x --file ../x')).text).toContain('workspace');
});

test('a session with data rules reaches only a conversation that has them too', async () => {
  const { key } = await saved('base --task Private', { dataRules: ['hipaa'] });
  const plain = begin({ dataRules: [] });
  expect(await plain.event('start')).toEqual({ text: '' });
  for (const line of ['checkpoint show base', `session switch main --session ${key}`])
    expect(await plain.command(line)).toEqual({ failed: true, text: expect.any(String) });
  expect((await begin({ dataRules: ['hipaa'] }).event('start')).context).toContain('Private');
});

test('"session switch -" goes back and forth', async () => {
  const one = begin();
  await one.turn(1);
  expect(await one.command('session switch -')).toMatchObject({ failed: true });
  await one.command('session branch idea');
  expect((await one.command('session switch -')).text).toContain('Switched to main');
  expect((await one.command('session switch -')).text).toContain('Switched to idea');
  expect((await client.session(one.key).get()).activeBranch).toBe('idea');
});
