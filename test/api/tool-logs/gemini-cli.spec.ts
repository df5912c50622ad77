import { beforeAll, describe, expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import { answer, question, worksOnceImported } from '../../support/logs/imported-sessions.js';
import { jsonLines } from '../../support/log-lines.js';
import { importInto, rendered } from '../../support/providers/rendering.js';

let api;
beforeAll(async () => ({ api } = await new Deployment().serve()));

const timestamp = '2026-03-01T09:30:00.000Z';
const header = { sessionId: 's1', projectHash: 'ab', startTime: timestamp };
const prompt = (id, content = [{ text: id }]) => ({ id, timestamp, type: 'user', content });
const reply = (id, content = id, fields = {}) => ({
  ...prompt(id, content),
  type: 'gemini',
  ...fields,
});
const response = (id, output = 'found') => ({
  functionResponse: { id, name: 'shell', response: { output } },
});
const call = (id, fields) => ({ id, name: 'shell', args: {}, result: [response(id)], ...fields });
const calling = (id, ...toolCalls) => reply(id, '', { toolCalls });
const replacing = (...messages) => ({ $set: { messages } });
const setup = prompt('setup', [{ text: '<session_context>Linux</session_context>' }]);
const SUMMARY = '<state_snapshot>so far</state_snapshot>';
const talk = [prompt('a'), reply('b'), prompt('c'), reply('d')];

const fileOf = (records) => jsonLines([header, replacing(setup), ...records]);

async function imported(file) {
  const session = api.session();
  const { format, report } = await importInto(session, file);
  expect(format).toBe('gemini-cli');
  return { session, report };
}

describe('the conversation of a Gemini CLI session', () => {
  test.each([
    [
      'has the last version of a message, in the place of its first',
      [prompt('a'), reply('b', 'draft'), prompt('c'), reply('b')],
      ['a', 'b', 'c'],
    ],
    [
      'has a result once, though it is recorded twice',
      [prompt('a'), reply('r', ''), calling('r', call('x')), prompt('p', [response('x')])],
      ['a', 'call x', 'found'],
    ],
    [
      'leaves out commands and notices',
      [prompt('/stats'), { ...prompt('i'), type: 'info' }, prompt('a'), { $set: { summary: 't' } }],
      ['a'],
    ],
    [
      'goes on before a rewound message',
      [...talk, { $rewindTo: 'c' }, prompt('e')],
      ['a', 'b', 'e'],
    ],
    [
      'can be rewound into a history that was written again',
      [replacing(...talk), { $rewindTo: 'c' }, prompt('e')],
      ['a', 'b', 'e'],
    ],
    [
      'has the masked results of a history that was written again',
      [
        ...[prompt('a'), calling('r', call('x'), call('y'))],
        replacing(
          prompt('a'),
          calling(
            'r',
            ...['x', 'y'].map((id) => call(id, { result: [response('x', 'cut'), response('y')] })),
          ),
        ),
      ],
      ['a', 'call x', 'call y', 'cut', 'found'],
    ],
    [
      'starts with the summary of a compression, followed by what it kept',
      [
        ...talk,
        replacing(
          ...[setup, prompt('s', SUMMARY), reply('ok'), prompt('c')],
          reply('k', [{ functionCall: { id: 'x', name: 'shell', args: {} } }]),
          prompt('l', [response('x')]),
        ),
      ],
      [SUMMARY, 'ok', 'c', 'call x', 'found'],
    ],
  ])('%s', async (_, records, said) => {
    const { session, report } = await imported(fileOf(records));
    expect(await session.said()).toEqual(said);
    expect((await rendered(session, 'anthropic')).repairs).toEqual([]);
    expect(report.warnings).toBeUndefined();
  });

  test('is the same in the older JSON file, with its title, model and failures', async () => {
    const thoughts = [{ subject: 'Plan', description: 'Look first.' }];
    const failed = { ...calling('r', call('x', { status: 'error' })), thoughts, model: 'pro' };
    const messages = [prompt('a', 'a'), failed];
    const { session } = await imported(JSON.stringify({ ...header, summary: 'Health', messages }));
    expect(await session.said()).toEqual(['a', 'call x', 'found']);
    const context = await rendered(session, 'anthropic');
    expect(context.messages.at(-1).content[0].is_error).toBe(true);
    expect((await session.get('context')).state.model).toBe('pro');
    expect(await session.get('')).toMatchObject({ title: 'Health' });
  });
});

describe('an import of a Gemini CLI session', () => {
  test.each([
    [
      'was resumed',
      [header, replacing(prompt('a'), reply('b', [{ text: 'b' }]), ...talk.slice(2))],
    ],
    ['was compressed', [replacing(setup, prompt('s', SUMMARY), reply('ok'))]],
  ])('only adds to main after it %s', async (_, records) => {
    const { session } = await imported(fileOf(talk));
    const { entries } = await session.get('context');
    await importInto(session, fileOf([...talk, ...records, prompt('e')]));
    expect((await session.said()).at(-1)).toBe('e');
    expect((await session.get('messages')).entries).toEqual(expect.arrayContaining(entries));
  });

  test('restores main after a rewind, but not for another session', async () => {
    const { session } = await imported(fileOf(talk));
    await importInto(session, fileOf([...talk, { $rewindTo: 'c' }, prompt('e')]));
    const other = jsonLines([{ ...header, sessionId: 's2' }, prompt('z')]);
    expect((await importInto(session, other)).branch).toBe('import/1');
    expect(await session.said()).toEqual(['a', 'b', 'e']);
  });

  test.each([
    [{ $rewindTo: 'c' }, /took back/],
    [replacing(setup, ...talk.slice(0, 2)), /took back/],
    ['{"id":"e","type":"user","cont', /line 7/],
    [{ ...prompt('e'), type: 'whisper' }, /"whisper"/],
    [prompt('e', [{ fileData: { mimeType: 'video/mp4', fileUri: 'files/1' } }]), /lacks that file/],
  ])('says what is left out (%#)', async (last, warning) => {
    const { report } = await imported(fileOf([...talk, last]));
    expect(report.warnings).toEqual([expect.stringMatching(warning)]);
  });

  test('is the only way to store a rewind', async () => {
    const body = { format: 'gemini-cli', messages: [{ $rewindTo: 'a' }] };
    const { detail } = await api.session().refusal('POST', 'messages', body);
    expect(detail).toContain('only an import');
  });
});

describe('a chat that Gemini CLI saved', () => {
  const opening = 'This is the Gemini CLI. We are setting up the context for our chat.';
  const history = [
    { role: 'user', parts: [{ text: opening }] },
    { role: 'model', parts: [{ functionCall: { name: 'shell', args: {} } }] },
    { role: 'user', parts: [response('shell-1-abc')] },
  ];

  test.each([[history], [{ history }]])('pairs calls that have no id (%#)', async (chat) => {
    const { session } = await imported(JSON.stringify(chat));
    expect(await session.said()).toEqual([opening, 'call shell', 'found']);
  });

  test('is exported as one, with what was added', async () => {
    const { session } = await imported(JSON.stringify({ history }));
    await session.append([{ role: 'assistant', content: 'Done.' }], { format: 'anthropic' });
    expect(JSON.parse(await session.file())).toEqual({
      history: [...history, { role: 'model', parts: [{ text: 'Done.' }] }],
    });
  });
});

const fileAbout = (...topics) =>
  fileOf(
    topics.flatMap((topic) => [
      prompt(`${topic}-1`, question(topic)),
      calling(`${topic}-2`, call(`call_${topic}`)),
      reply(`${topic}-3`, answer(topic)),
    ]),
  );

worksOnceImported('gemini-cli', fileAbout, () => api.session());
