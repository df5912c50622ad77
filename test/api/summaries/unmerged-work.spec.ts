import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { estimateText } from '#formats';
import { Deployment } from '../../support/deployment.js';
import { scratchFolder } from '../../support/folders.js';
import { overHttp } from '../../support/mcp.js';
import { assistant, call, range, result, user } from '../../support/messages.js';
import { SECRET, token } from '../../support/tokens.js';

const VERDICT = 'Pooling does not help, because the mirror limits each address.';
const DEAD_END = 'npm run export -- --pool';

let deployment, url, api, admin;
beforeAll(async () => {
  deployment = new Deployment();
  const server = await deployment.serve({ AUTH_SECRET: SECRET });
  admin = await token();
  [url, api] = [server.url, server.api.with(admin)];
});

async function branched(key) {
  const session = api.session(key);
  await session.append([user('Speed up the export.'), assistant('I will try a few ways.')]);
  await session.post('checkpoints/start', { notes: { task: 'Speed it up.' } });
  await session.fork('pooling');
  const work = [call('a', 'bash', { command: DEAD_END }), result('a', 'Error: 429 from mirror')];
  await session.append([...work, assistant(VERDICT)], { branch: 'pooling' });
  return session;
}

const resume = (query, on = api) => on.get(`/v1/resume?${new URLSearchParams(query)}`);
const itemOf = async ({ key }, query, on) => (await resume({ prefix: key, ...query }, on)).items[0];

function expectToCover(text) {
  for (const fact of ['pooling', 'not merged', VERDICT, DEAD_END]) expect(text).toContain(fact);
}

test('a session that comes whole tells of its unmerged work, which counts in its tokens', async () => {
  const session = await branched();
  const { kind, unmergedWork, tokens, briefing } = await itemOf(session);
  expect(kind).toBe('whole');
  expectToCover(unmergedWork);
  const rest = (await session.get('context')).tokens + estimateText(briefing.text);
  expect(tokens).toBe(rest + estimateText(unmergedWork));
});

test('a digest ends with it, also a stored one, and is as new as the branch', async () => {
  const session = await branched();
  expectToCover((await itemOf(session, { fullWithin: 0 })).digest);
  const { summary } = await session.close();
  expect(summary).not.toContain(VERDICT);
  await session.append([user('And caching?'), assistant('Caching works.')], { branch: 'pooling' });
  const { digest, unmergedWork } = await itemOf(session, { fullWithin: 0 });
  expect(digest).toBe(`${summary}\n\n${unmergedWork}`);
  expect(unmergedWork).toContain('Caching works.');
});

test("a briefing has what the checkpoint's own branch lacks", async () => {
  const session = await branched();
  const { text, unmergedWork } = await session.get('checkpoints/start/briefing');
  [text, unmergedWork].forEach(expectToCover);

  await session.append([user('Try batches.'), assistant('Batches halve the time.')]);
  await session.post('checkpoints/pooled', { branch: 'pooling' });
  const other = await session.get('checkpoints/pooled/briefing');
  expect(other.unmergedWork).toContain('Batches halve the time.');
  expect(other.unmergedWork).not.toContain(VERDICT);
});

test('what is merged or archived is left out', async () => {
  const session = await branched();
  await session.merge(['pooling']);
  expect((await itemOf(session)).unmergedWork).toBeNull();
  await session.append([user('And caching?'), assistant('Caching works.')], { branch: 'pooling' });
  const { unmergedWork } = await itemOf(session);
  expect(unmergedWork).toContain('Caching works.');
  expect(unmergedWork).not.toContain(DEAD_END);
  await session.call('PATCH', 'branches/pooling', { archived: true });
  expect((await itemOf(session)).unmergedWork).toBeNull();
});

test('a token for one branch learns nothing of the others, whoever has read before it', async () => {
  const session = await branched();
  await session.close();
  const readAll = async (on) =>
    JSON.stringify([
      await itemOf(session, {}, on),
      await itemOf(session, { fullWithin: 0 }, on),
      await session.on(on).get('checkpoints/start/briefing'),
    ]);
  expectToCover(await readAll(api));
  const confined = await readAll(api.with(await token({ session: session.key, branch: 'main' })));
  expect(confined).toContain('Speed up the export.');
  expect(confined).not.toMatch(/pool/i);
});

test('it takes only the room that the sessions leave', async () => {
  await Promise.all(['room:1', 'room:2'].map(branched));
  const query = { prefix: 'room:', fullWithin: 0 };
  const full = await resume(query);
  const sizes = full.items.map(({ unmergedWork }) => estimateText(`\n\n${unmergedWork}`));
  const bare = full.tokens - sizes[0] - sizes[1];
  const covered = [];
  for (const maxTokens of [bare, bare + 200, bare + 1000]) {
    const { items, omitted, tokens } = await resume({ ...query, maxTokens });
    expect([items.length, omitted]).toEqual([2, []]);
    expect(tokens).toBe(items[0].tokens + items[1].tokens);
    expect(tokens).toBeLessThanOrEqual(maxTokens);
    covered.push(items.filter(({ unmergedWork }) => unmergedWork).length);
  }
  expect(covered).toEqual([0, expect.any(Number), 2]);
  expect(covered[1]).toBeGreaterThan(0);
});

test('each of many branches has its outcome, and those beyond 64 are counted', async () => {
  const session = api.session();
  await session.append([user('Find the bad shard.')]);
  for (const at of range(66)) {
    await session.fork(`try-${at}`);
    await session.append([assistant(`Shard ${at} is healthy.`)], { branch: `try-${at}` });
  }
  const { unmergedWork } = await itemOf(session);
  for (const at of range(66).slice(2)) expect(unmergedWork).toContain(`Shard ${at} is healthy.`);
  expect(unmergedWork).toContain('2 older branches are not merged either');
});

test('the command line, its files and MCP show it', async () => {
  const { key } = await branched();
  const [settings, out] = [{ URL: url, TOKEN: admin }, scratchFolder()];
  expectToCover(await deployment.succeed(`resume --prefix ${key}`, { settings }));
  await deployment.succeed(`resume --prefix ${key} --out ${out}`, { settings });
  const digest = readdirSync(out).find((name) => name.endsWith('.digest.md'));
  expectToCover(readFileSync(join(out, digest), 'utf8'));

  const { succeed } = await overHttp(url, { headers: { authorization: `Bearer ${admin}` } });
  expectToCover((await succeed('resume', { prefix: key })).sessions[0].digest);
  expectToCover((await succeed('get_briefing', { session: key, checkpoint: 'start' })).briefing);
});
