import { afterAll, beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import { readsWith } from '../../support/erasure.js';
import { startLlmStandIn } from '../../support/llm-stand-in.js';
import { claude, codex, jsonLines, pi } from '../../support/log-lines.js';
import { assistant, call, result, user } from '../../support/messages.js';
import { refusalOf } from '../../support/providers/provider-rules.js';

let api;
beforeAll(async () => ({ api } = await new Deployment({ DIGEST_AFTER: 'off' }).serve()));

describe('erasing whole messages', () => {
  test('erases their copies and the summaries made from them, and no others', async () => {
    const session = api.session();
    await session.append([user('Find the fault.')]);
    for (const name of ['private', 'other', 'copy']) await session.fork(name);
    await session.append([user('My diagnosis is gout.')], {
      branch: 'private',
      meta: [{ id: 'm1', topic: 'gout' }],
    });
    await session.append([user('Check the cables.')], { branch: 'other' });
    const unrelated = await session.merge(['other']);
    await session.merge(['private']);
    await session.merge(['private'], { branch: 'copy', strategy: 'verbatim' });
    const notes = { describe: true, notes: { nextAction: 'Call back.' } };
    await session.settled((await session.post('checkpoints/saved', notes)).job);
    await session.close();
    await session.compact({ keepTokens: 0 });
    expect(await readsWith(session, 'gout')).not.toEqual([]);

    const { erasure } = await session.erase({ entries: ['id:m1'] });
    expect(erasure).toMatchObject({ by: 'entries', branches: ['copy', 'main', 'private'] });
    expect(await readsWith(session, 'gout')).toEqual([]);
    expect(await session.contents('copy')).toEqual(['Find the fault.', '[erased]']);
    expect((await session.settled(unrelated.id)).summary).toBe(unrelated.summary);
    expect((await session.get('checkpoints/saved')).notes).toEqual({
      task: '[erased]',
      nextAction: 'Call back.',
    });
  });

  test('a summary can be erased by its own entry, which leaves what it was made from', async () => {
    const session = api.session();
    await session.append([user('Start.')]);
    await session.fork('side');
    await session.append([user('An idea.')], { branch: 'side' });
    const { id, entries } = await session.merge(['side'], { summary: 'Something rude.' });
    await session.erase({ entries });
    expect((await session.settled(id)).summary).toBe('[erased]');
    expect(await readsWith(session, 'rude')).toEqual([]);
    expect(await session.contents('side')).toEqual(['Start.', 'An idea.']);
  });

  test.each(['anthropic', 'openai-chat'])(
    'a call and its result stay a valid pair for %s',
    async (provider) => {
      const session = api.session();
      await session.append([
        user('Go.'),
        call('c1', 'sh', { pin: 1234 }),
        result('c1', 'pin ok'),
        assistant('Done.'),
        user('Next.'),
      ]);
      await session.erase({ entries: ['e2', 'e3'] });
      const { request, messages } = await session.get('context', { for: provider });
      expect(JSON.stringify(messages)).not.toMatch(/pin|1234/);
      expect(JSON.stringify(messages)).toContain('c1');
      expect(
        refusalOf(provider === 'anthropic' ? provider : 'openai-compatible', {
          ...request,
          messages,
        }),
      ).toBeUndefined();
    },
  );

  test("an agent's own summary of them, and a title made from them, go too", async () => {
    const session = api.session();
    const log = jsonLines([
      claude.user('u1', null, { content: 'My diagnosis\nis gout.' }),
      claude.reply('a1', 'u1'),
      claude.boundary('b1', 'a1'),
      claude.user('s1', 'b1', { isCompactSummary: true, content: 'The user has gout.' }),
      claude.user('u2', 's1'),
    ]);
    await session.post('import', log);
    expect((await session.get('')).title).toContain('gout');
    await session.erase({ entries: ['e1'] });
    expect((await session.post('import', log)).report.added).toBe(0);
    expect(await readsWith(session, 'gout')).toEqual([]);
    expect((await session.said()).at(-1)).toBe('u2');
  });

  test('their text goes from the lines that Codex keeps for itself, and from an earlier title', async () => {
    const [prompt, reply] = ['My diagnosis is gout, sadly.', 'Gout is painful.'];
    const session = api.session();
    const lines = [codex.header('Be brief.'), ...codex.prompt(prompt), ...codex.reply(reply)];
    await session.post(
      'import',
      jsonLines([
        ...lines,
        codex.event('task_complete', { last_agent_message: reply }),
        ...codex.prompt('Go on.'),
      ]),
    );
    await session.call('PUT', '', { title: 'Renamed' });
    const { entries } = await session.get('context');
    await session.erase({ entries: entries.slice(0, 2) });
    expect(await readsWith(session, 'gout', 'Gout')).toEqual([]);
    expect([(await session.get('')).title, (await session.said()).at(-1)]).toEqual([
      'Renamed',
      'Go on.',
    ]);
  });

  test('a later edit of them goes too', async () => {
    const session = api.session();
    const edit = { targetId: 'u1', replacement: { content: 'It is gout, in short.' } };
    await session.post(
      'import',
      jsonLines([
        pi.header(),
        pi.user('u0', null),
        pi.user('u1', 'u0'),
        pi.line('context_edit', 'x', 'u1', edit),
      ]),
    );
    expect((await session.said()).join()).toContain('gout');
    await session.erase({ entries: ['id:u1'] });
    expect(await readsWith(session, 'gout')).toEqual([]);
  });

  test('an entry without a message, or one that does not exist, is refused and nothing is erased', async () => {
    const session = api.session();
    await session.append([user('Stays.')]);
    await session.call('PATCH', 'state', { state: { system: 'Be brief.' } });
    const refusalFor = (entries) => session.refusal('POST', 'erasures', { entries });
    expect((await refusalFor(['e1', 'e2'])).detail).toContain('e2 has no message');
    expect((await refusalFor(['e1', 'e9'])).code).toBe('ref_not_found');
    expect(await session.contents()).toEqual(['Stays.']);
  });
});

describe('with a model', () => {
  let llm, withModel;
  beforeAll(async () => {
    llm = await startLlmStandIn();
    withModel = (await new Deployment(llm.settings()).serve()).api;
  });
  beforeEach(() => llm.reset());
  afterAll(() => llm.close());

  test('a summary that is being written does not put the text back', async () => {
    const session = withModel.session();
    await session.append([user('Start.')]);
    await session.fork('side');
    await session.append([user('The password is tangerine.')], { branch: 'side' });
    const { id } = await session.post('merges', { sources: ['side'] });
    const first = await llm.nextCall();
    expect(first.prompt).toContain('tangerine');

    await session.erase({ text: 'tangerine' });
    first.answer('The password is tangerine, as the user said.');
    const second = await llm.nextCall();
    expect(second.prompt).not.toContain('tangerine');
    second.answer('The user gave a password.');
    expect(await session.settled(id)).toMatchObject({ status: 'done', attempts: 2 });
    expect(await readsWith(session, 'tangerine')).toEqual([]);
  });

  test('a summary counts as made from the task that its model was shown', async () => {
    llm.respond = (call) => call.answer('The cables work, as the gout study needs.');
    const session = withModel.session();
    await session.append([user('Set up the gout study.')]);
    await session.fork('side');
    await session.append([user('Check that the cables work.')], { branch: 'side' });
    expect((await session.merge(['side'])).summary).toContain('gout');
    await session.erase({ entries: ['e1'] });
    expect(await readsWith(session, 'gout')).toEqual([]);
  });
});
