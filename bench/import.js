// Measures the import of a large Claude Code log, and how much it delays other callers. Needs Linux.

import { spawn } from 'node:child_process';
import { createHash, randomBytes, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createReadStream, createWriteStream, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { Anabranch } from '#client';
import { COMMAND, peakMegabytes, scratch, startInstance } from './servers.js';

const sizes = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [125, 250, 500];
const WORDS = 'the export job reads each row and then uploads it to the bucket in one part'.split(
  ' ',
);
const { ANABRANCH_TEST_ESDB_URL: esdbUrl } = process.env;

const prose = (words) =>
  Array.from({ length: words }, (_, at) =>
    at % 9 === 8 ? randomBytes(3).toString('hex') : WORDS[(at * 7) % WORDS.length],
  ).join(' ');

/** Generates a log of prompts, replies, progress and results. Lines average 2 kB; those of real logs, 2 to 4 kB. */
function* logOf(bytes) {
  const sessionId = randomUUID();
  let parentUuid = null;
  const line = (fields) => {
    const uuid = randomUUID();
    const place = { parentUuid, isSidechain: false, cwd: '/work', sessionId, version: '2.1.42' };
    parentUuid = uuid;
    return `${JSON.stringify({ ...place, ...fields, uuid, timestamp: new Date() })}\n`;
  };
  for (let step = 0, written = 0; written < bytes; step++) {
    const [id, output] = [`toolu_${randomBytes(12).toString('hex')}`, prose(700)];
    const reply = (block) =>
      line({
        type: 'assistant',
        message: { id: `msg_${step}`, role: 'assistant', model: 'claude', content: [block] },
      });
    const text = [
      step % 10 === 0 ? line({ type: 'user', message: { role: 'user', content: prose(60) } }) : '',
      reply({
        type: 'thinking',
        thinking: prose(100),
        signature: randomBytes(300).toString('base64'),
      }),
      reply({ type: 'text', text: prose(40) }),
      reply({ type: 'tool_use', id, name: 'Bash', input: { command: prose(12) } }),
      line({ type: 'progress', data: { type: 'hook_progress' }, toolUseID: id }),
      line({
        type: 'user',
        message: {
          role: 'user',
          content: [{ type: 'tool_result', tool_use_id: id, content: output }],
        },
        toolUseResult: { stdout: output },
      }),
    ].join('');
    written += text.length;
    yield text;
  }
}

async function digestOf(bytes) {
  const hash = createHash('sha256');
  for await (const chunk of bytes) hash.update(chunk);
  return hash.digest('hex');
}

async function importWith(file, ...options) {
  const began = performance.now();
  const args = [COMMAND, 'import', file, '--json', '--session', 'large', ...options];
  const env = { PATH: process.env.PATH };
  const child = spawn(process.execPath, args, { env, stdio: ['ignore', 'pipe', 'inherit'] });
  const [output, ended] = [child.stdout.toArray(), once(child, 'exit')];
  let peak = 0;
  for (; child.exitCode === null && !child.signalCode; await sleep(50))
    peak = Math.max(peak, peakMegabytes(child));
  if ((await ended)[0] !== 0) throw new Error('The import failed');
  const seconds = Number(((performance.now() - began) / 1000).toFixed(1));
  return { seconds, peak, ...JSON.parse((await output).join('')).report };
}

async function measure(megabytes) {
  const folder = mkdtempSync(join(scratch, 'import-'));
  const file = join(folder, 'log.jsonl');
  await pipeline(logOf(megabytes * 1e6), createWriteStream(file));
  const stores = esdbUrl && { ESDB_URL: esdbUrl, ESDB_NAMESPACE: randomUUID() };
  const server = await startInstance({ DATA: join(folder, 'served'), ...stores });
  const client = new Anabranch({ url: server.url, retries: 0 });

  const waits = [];
  let isImporting = true;
  const other = (async () => {
    for (; isImporting; await sleep(50)) {
      const began = performance.now();
      await client.session('other').append([{ role: 'user', content: 'still there?' }]);
      waits.push(performance.now() - began);
    }
  })();
  const first = await importWith(file, '--url', server.url, '--data', folder);
  isImporting = false;
  await other;
  const serverPeak = peakMegabytes(server.child);

  const again = await importWith(file, '--url', server.url, '--data', folder);
  const exported = await digestOf((await client.session('large').exportFile()).bytes);
  if (again.added !== 0) throw new Error('Importing again added lines');
  if (exported !== (await digestOf(createReadStream(file)))) throw new Error('The export differs');
  await server.end();
  const alone = await importWith(file, '--data', join(folder, 'alone'));
  rmSync(folder, { recursive: true });

  const wait = (share) =>
    Math.round(waits.toSorted((a, b) => a - b)[Math.ceil(waits.length * share) - 1]);
  return {
    MB: megabytes,
    lines: first.added,
    'import, s': first.seconds,
    'again, s': again.seconds,
    'server, MB': serverPeak,
    'command, MB': first.peak,
    'other appends p50/p99/max, ms': [0.5, 0.99, 1].map(wait).join(' / '),
    'no server, s': alone.seconds,
    'no server, MB': alone.peak,
  };
}

const rows = [];
for (const megabytes of sizes) rows.push(await measure(megabytes));
console.log(
  `The server's log is on ${esdbUrl ? 'EventStoreDB' : 'SQLite'}. Memory is the peak resident set.`,
);
console.table(rows);
process.exit();
