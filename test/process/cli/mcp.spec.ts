import { expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import { overHttp } from '../../support/mcp.js';
import { user } from '../../support/messages.js';

const clientInfo = { name: 'test', version: '1' };

/** Sends all the calls and ends the input at once, without a last line feed. Gives each call's text. */
async function piped(cli, calls, args = []) {
  const input = [
    {
      id: 0,
      method: 'initialize',
      params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo },
    },
    { method: 'notifications/initialized' },
    ...calls.map(([name, given], at) => ({
      id: at + 1,
      method: 'tools/call',
      params: { name, arguments: given },
    })),
  ]
    .map((message) => JSON.stringify({ jsonrpc: '2.0', ...message }))
    .join('\n');
  const { code, stdout, stderr } = await cli.run(['mcp', ...args], { input });
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  const answers = stdout
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  return calls.map((_, at) => answers.find(({ id }) => id === at + 1).result.content[0].text);
}

test('calls are finished after the input ends, and a checkpoint says if it holds no conversation', async () => {
  const cli = new Deployment();
  await cli.succeed('append hello -s spoken');
  await cli.succeed('state {"model":"m"} -s only-state');
  const save = (session) => ['save_checkpoint', { session, name: 'wip' }];
  const [fresh, onlyState, spoken] = await piped(cli, ['new', 'only-state', 'spoken'].map(save));
  expect(fresh).toContain('holds no conversation');
  expect(onlyState).toContain('holds no conversation');
  expect(spoken).toMatch(/^Saved the checkpoint at e1\.\n/);
  expect(JSON.parse(await cli.succeed('checkpoint list --all --json')).items).toHaveLength(3);
  expect(await cli.run(['mcp'])).toMatchObject({ code: 0, stdout: '', stderr: '' });
});

test('no tool gives the model a session whose data rules are not allowed', async () => {
  const { api, url } = await new Deployment().serve();
  const session = api.session('kept');
  await session.call('PUT', '', { dataRules: ['zdr'], title: 'xyzzy' });
  await session.append([user('xyzzy')]);
  await session.post('checkpoints/wip', { notes: { task: 'xyzzy' } });
  const calls = [
    ['resume', {}],
    ['list_sessions', {}],
    ['read_context', { session: 'kept' }],
    ['list_checkpoints', { session: 'kept' }],
    ['get_briefing', { session: 'kept', checkpoint: 'wip' }],
  ];
  const [cli, { call }] = [new Deployment({ URL: url }), await overHttp(url)];
  const texts = await piped(cli, calls);
  for (const [name, input] of calls) texts.push((await call(name, input)).text);
  expect(texts.join('\n')).not.toContain('xyzzy');
  expect(texts[2]).toContain('data rules keep it from models');
  for (const text of await piped(cli, calls, ['--allow-data-rules', 'zdr']))
    expect(text).toContain('xyzzy');
});
