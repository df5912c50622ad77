import { beforeAll, expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';

const MiB = 2 ** 20;

let api;
beforeAll(async () => {
  ({ api } = await new Deployment().serve());
});

const patch = (session, data) => session.send('PATCH', 'state', { state: { data } });

test('patches may take a state to 32 MiB, and not a byte further', async () => {
  const session = api.session();
  const room = 32 * MiB - '{"data":{"a":"","b":""}}'.length;
  await patch(session, { a: 'x'.repeat(room - 10) });
  expect((await patch(session, { b: 'x'.repeat(11) })).json).toMatchObject({
    status: 413,
    detail: expect.stringContaining('over 32 MiB after this patch'),
  });
  expect((await patch(session, { b: 'x'.repeat(10) })).json.head).toBe('e2');
  expect((await patch(session, { a: null, c: 1 })).json.state).toEqual({
    data: { b: 'x'.repeat(10), c: 1 },
  });
});

test('of patches that race, only those that fit together are stored', async () => {
  const session = api.session();
  const answers = await Promise.all(
    ['a', 'b', 'c'].map((name) => patch(session, { [name]: 'x'.repeat(11 * MiB) })),
  );
  expect(answers.map(({ status }) => status).sort()).toEqual([200, 200, 413]);
});
