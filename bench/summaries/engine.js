// Imports transcripts into a real engine, and returns the input that a summarised merge of each would get.

import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Anabranch } from '#client';
import { branchNamed, planMerge } from '#domain';
import { BodyReader, SessionLoader } from '#session-store';
import { isFolder, transcriptsIn } from '../../dist/apps/cli/src/import/folders.js';
import { createApp } from '../../dist/apps/server/src/create-app.js';
import { SummaryInputReader } from '../../dist/apps/server/src/features/summaries/summary-input.js';
import { Settings } from '../../dist/apps/server/src/platform/settings/settings.js';
import { parsed } from './words.js';

const TARGET = 'evaluation';

function clientOf(app) {
  async function fetch(url, { method, headers, body }) {
    const payload = body ? Buffer.from(await new Response(body).arrayBuffer()) : undefined;
    const answer = await app.inject({ url, method, headers, payload });
    return new Response(answer.rawPayload, { status: answer.statusCode });
  }
  return new Anabranch({ fetch, retries: 0 });
}

/** Runs `work` with an engine that has no model, on a temporary store. */
export async function withEngine(summaryTokens, work) {
  const data = await mkdtemp(join(tmpdir(), 'anabranch-evaluation-'));
  let app;
  try {
    app = await createApp(new Settings({ data, summaryTokens }, false));
    await app.init();
    return await work({ app, client: clientOf(app) });
  } finally {
    await app?.close();
    await rm(data, { recursive: true, force: true });
  }
}

/** Returns every stored message in its original format, including those that no model sees. */
async function recordsOf(bodies, session, merged) {
  const placed = [...session.entries].flatMap(({ id, messages }) =>
    messages.map(({ format, body }) => ({ entry: id, format, body })),
  );
  const texts = await bodies.texts(
    session,
    placed.map(({ body }) => body),
  );
  return placed.map(({ entry, format }, at) => ({
    entry,
    format,
    json: texts[at],
    value: JSON.parse(texts[at]),
    isMerged: merged.has(entry),
  }));
}

/** Plans a merge of the session's conversation without running it, since a job would write a summary needlessly. */
async function branchOf(app, key) {
  const session = await app.get(SessionLoader).load({ key });
  const { instance } = app.get(Settings);
  const job = {
    kind: 'merge',
    strategy: 'summarize',
    branch: TARGET,
    sources: [{ ref: 'main', branch: 'main', entry: branchNamed(session, 'main').move.head.id }],
  };
  const covers = planMerge({ session, instance }, job).take.map(({ id }) => id);
  const material = await app.get(SummaryInputReader).ofMerge(session, { ...job, covers });
  return { material, records: await recordsOf(app.get(BodyReader), session, new Set(covers)) };
}

/** Splits a file into its runs, so that the engine need not read the whole file once for each run. */
async function runsOf(file, { from = 0, to = Infinity }) {
  const bytes = await readFile(file);
  const document = parsed(bytes.toString().trim());
  if (!Array.isArray(document) || !document[0] || document[0].role || document[0].type)
    return [{ name: file, bytes, patch: document?.info?.submission }];
  return document.slice(from, to + 1).map((run, at) => ({
    name: `${file}:${from + at}`,
    bytes: Buffer.from(JSON.stringify([run])),
    run: 0,
    patch: run?.info?.submission,
  }));
}

/** Yields the whole conversation of each transcript. Other files in a folder are skipped. */
export async function* branchesIn({ app, client }, paths, range = {}) {
  let count = 0;
  for (const path of paths) {
    const found = (await isFolder(path)) && (await transcriptsIn(path));
    for (const file of found ? found.sort() : [path]) {
      try {
        for (const { name, bytes, run, patch } of await runsOf(file, range)) {
          const key = `transcript-${++count}`;
          await client.session(key).import(() => [bytes], { run });
          await client.session(key).fork(TARGET, { from: 'e0' });
          const branch = await branchOf(app, key);
          if (branch.material.threads.length > 0)
            yield { name, patch, store: { client, key }, ...branch };
        }
      } catch (error) {
        if (found && error.facts?.notATranscript) continue;
        throw new Error(`${file}: ${error.message}`, { cause: error });
      }
    }
  }
}
