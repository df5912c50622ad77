// States that are wide, deep or made of many patches, on a server whose heap is too small to parse them.

import { beforeAll, expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import { range, user } from '../../support/messages.js';

const MiB = 2 ** 20;

const deployment = new Deployment();
const start = () => deployment.spawnServer({}, { NODE_OPTIONS: '--max-old-space-size=128' });

let server;
beforeAll(async () => {
  server = await start();
});

async function restarted({ key }) {
  server.child.kill();
  await server.ended;
  server = await start();
  return server.api.session(key);
}

/** The members of an object with this many thousands of short keys. */
function keys(thousands) {
  const thousand = range(1000)
    .map((at) => `"@${at.toString(36).padStart(2, '0')}":1`)
    .join();
  return range(thousands)
    .map((at) => thousand.replaceAll('@', `k${at.toString(36)}`))
    .join();
}

const patch = (session, state) => session.send('PATCH', 'state', `{"state":${state}}`);

async function expectInAnswer(session, path, text) {
  const answer = await session.send('GET', path);
  expect({ path, status: answer.status, has: answer.text.includes(text) }).toEqual({
    path,
    status: 200,
    has: true,
  });
}

test('a state with a million keys is stored, patched and read in every way, also after a restart', async () => {
  const wide = keys(1000);
  let session = server.api.session();
  await session.append([user('a')]);
  expect((await patch(session, `{"data":{"gone":0,${wide}}}`)).status).toBe(200);
  expect((await patch(session, '{"model":"m","data":{"gone":null,"new":2}}')).status).toBe(200);

  session = await restarted(session);
  const data = `{${wide},"new":2}`;
  await expectInAnswer(session, 'context', `{"data":${data},"model":"m"}`);
  await expectInAnswer(session, 'diff?from=e1&to=e3', data);
  await expectInAnswer(session, 'context?for=anthropic', '"a"');
  expect((await server.api.send('GET', '/v1/resume')).status).toBe(200);
  expect((await session.post('restore/e2')).revivedGrants).toEqual([]);
});

test('grants are compared, and settings exported, by the hundred thousand', async () => {
  const wide = keys(300);
  const session = server.api.session();
  await session.append([user('a')]);
  await patch(session, `{"grants":{${wide}},"settings":{${wide}}}`);
  await patch(session, '{"grants":{"k5aa":false}}');
  expect((await session.post('restore/e2')).revivedGrants).toEqual(['k5aa']);
  await expectInAnswer(session, 'export?as=request', `{${wide},"messages":[`);
});

test('a deep patch is applied to a deep state', async () => {
  const deep = (members) => `${'{"data":'.repeat(250)}{${members}}${'}'.repeat(250)}`;
  const wide = keys(200);
  const session = server.api.session();
  await session.send('PUT', 'state', `{"state":${deep(wide)}}`);
  await patch(session, deep(`${wide},"new":2`));
  await expectInAnswer(session, 'context', deep(`${wide},"new":2`));
});

test('a large state that is not JSON is refused', async () => {
  const answer = await patch(server.api.session(), `{"data":{${keys(100)},\n"last":01}}`);
  expect(answer.json).toMatchObject({
    status: 400,
    detail: 'The body is not valid JSON at line 2.',
  });
});

test('patches that replace one value need memory for a few of them only', async () => {
  let session = server.api.session();
  const stateOf = (round) => `{"data":"${String(round).padEnd(4 * MiB)}"}`;
  for (const round of range(32)) await patch(session, stateOf(round));
  session = await restarted(session);
  await expectInAnswer(session, 'context', stateOf(31));
});
