// The workloads of heavy.js. Each gets a server of its own, and checks the results of its steps.

import assert from 'node:assert/strict';
import { randomBytes, randomUUID } from 'node:crypto';
import { Anabranch, exact } from '#client';
import { appendInBulk, figure, interleaved, range, shortMessageAt } from './measuring.js';

const SUMMARY = { summary: 'What the branch found.' };

/** Reads an answer without keeping it, and checks its size. */
async function download(url, leastBytes) {
  const response = await fetch(url);
  assert.equal(response.status, 200);
  let bytes = 0;
  for await (const piece of response.body) bytes += piece.length;
  assert.ok(bytes >= leastBytes, `${url} has only ${bytes} bytes`);
}

const objectWithKeys = (count) => `{${range(count).map((at) => `"${at.toString(36)}_":1`)}}`;

async function merges({ client, scaled, step, restart }) {
  const [messages, forks] = [scaled(10_000), scaled(300)];
  const session = client.session('merges');
  const main = await session.open();
  await appendInBulk(main, 0, messages, shortMessageAt);
  await step(`${forks} forks each merge ${figure(messages)} messages`, async () => {
    for (const at of range(forks)) {
      const fork = await main.fork(`fork-${at}`, { from: 'e1' });
      assert.equal((await fork.merge(['main'], SUMMARY)).status, 'done');
    }
  });
  await restart();
  await step('read the session after a restart', () => session.get());
  await step('delete it', () => session.delete());
}

async function tools({ client, scaled, step }) {
  const [sessions, batches] = [scaled(25), scaled(20)];
  function callAndResult() {
    const id = `call_${randomUUID()}`;
    const call = { id, type: 'function', function: { name: 'run', arguments: '{}' } };
    return [
      { role: 'assistant', content: null, tool_calls: [call] },
      { role: 'tool', tool_call_id: id, content: 'done' },
    ];
  }
  await step(
    `write ${sessions} sessions of ${batches},000 calls and results with ids`,
    async () => {
      for (const at of range(sessions * batches)) {
        const messages = range(500).flatMap(callAndResult);
        const meta = messages.map(() => ({ id: randomUUID() }));
        const session = client.session(`tools-${Math.floor(at / batches)}`);
        const { head } = await session.append(messages, { meta });
        assert.equal(head, `e${((at % batches) + 1) * 1000}`);
      }
    },
  );
}

async function patchAndRead({ client, url, step, restart }, what, state) {
  const session = client.session('state');
  await session.append([shortMessageAt(0)]);
  await step(`patch ${what}`, () => session.patchState(exact(state)));
  await restart();
  await step('read the context after a restart', () =>
    download(`${url}/v1/sessions/state/context`, state.length),
  );
  await step('resume', () => download(`${url}/v1/resume`, 100));
}

function wide(bench) {
  const keys = bench.scaled(2_500_000);
  return patchAndRead(
    bench,
    `a state with ${figure(keys)} keys`,
    `{"data":${objectWithKeys(keys)}}`,
  );
}

function deep(bench) {
  const state = '{"data":'.repeat(250) + objectWithKeys(bench.scaled(200_000)) + '}'.repeat(250);
  return patchAndRead(bench, `${figure(state.length / 1e6)} MB of state, 250 deep`, state);
}

async function images({ client, url, scaled, step }) {
  const count = scaled(300);
  await step(`append ${count} images of 1 MB`, async () => {
    for (const at of range(count)) {
      const image_url = { url: `data:image/png;base64,${randomBytes(750_000).toString('base64')}` };
      const message = { role: 'user', content: [{ type: 'image_url', image_url }] };
      await client.session('images').append([message, shortMessageAt(2 * at + 1)]);
    }
  });
  await step('resume', () => download(`${url}/v1/resume`, 100));
  for (const [path, bytesPerImage] of [
    ['context', 1e6],
    ['context?for=anthropic', 1e6],
    ['export', 1e6],
    ['export?format=anabranch', 1e6],
    ['export?format=markdown', 10],
    ['blame', 10],
    ['replay', 10],
  ]) {
    await step(`\`${path}\``, () =>
      download(`${url}/v1/sessions/images/${path}`, count * bytesPerImage),
    );
  }
  await step('`verify`', async () => assert.ok((await client.session('images').verify()).ok));
}

async function remerge({ client, scaled, step }) {
  const sizes = [scaled(1000), scaled(100_000)];
  const actions = [];
  for (const size of sizes) {
    const main = await client.session(`merged-${size}`).open();
    await main.append([shortMessageAt(0)]);
    const side = await main.fork('side');
    await appendInBulk(side, 1, size + 1, shortMessageAt);
    const merge = async () => assert.equal((await main.merge(['side'], SUMMARY)).status, 'done');
    await step(`merge ${figure(size)} messages`, merge);
    actions.push((round) => side.append([shortMessageAt(round)]), merge);
  }
  let times;
  await step(
    'merge one more, 21 times on each',
    async () => (times = await interleaved(21, actions)),
  );
  const [, few, , many] = times;
  console.log(
    `  (One more takes ${figure(many)} ms after ${figure(sizes[1])}, and ${figure(few)} ms after ${figure(sizes[0])}: ${figure(many / few)} times.)`,
  );
}

/** A Claude Code log with lines of about 250 bytes. */
function* logOf(lines) {
  const sessionId = randomUUID();
  let parentUuid = null;
  for (let first = 0; first < lines; first += 1000) {
    const piece = range(Math.min(1000, lines - first)).map((at) => {
      const message = shortMessageAt(first + at);
      const line = { parentUuid, sessionId, type: message.role, message, uuid: randomUUID() };
      parentUuid = line.uuid;
      return `${JSON.stringify(line)}\n`;
    });
    yield Buffer.from(piece.join(''));
  }
}

async function log({ url, scaled, step }) {
  const lines = scaled(1_000_000);
  await step(`import ${figure(lines)} lines`, async () => {
    // Node's fetch stops waiting for an answer after five minutes, and the client's usual retries then wait again.
    const { report } = await new Anabranch({ url, timeoutMs: 600_000 })
      .session('log')
      .import(() => logOf(lines));
    assert.equal(report.added, lines);
  });
  await step('`context`', () => download(`${url}/v1/sessions/log/context`, lines * 100));
}

export const WORKLOADS = { merges, tools, wide, deep, images, remerge, log };
