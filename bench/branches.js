// Transcripts as a summarised merge sees them. An engine reads them, so there is no second reading.

import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Anabranch } from '#client';
import { SessionRepository } from '#repository';
import { isFolder, transcriptsIn } from '../dist/apps/cli/src/import/folders.js';
import { createApp } from '../dist/apps/server/src/create-app.js';
import { MaterialReader } from '../dist/apps/server/src/jobs/material.js';
import { Settings } from '../dist/apps/server/src/settings/settings.js';

const TARGET = 'evaluation';

/** The runs to ask for. A file that is one transcript takes no number. */
function runsIn(bytes, most) {
  try {
    const list = JSON.parse(bytes.toString().trim());
    return list[0].role || list[0].type ? [undefined] : [...list.slice(0, most).keys()];
  } catch {
    return [undefined];
  }
}

/** Every stored message as its tool wrote it, also those that no model sees. */
async function recordsOf(sessions, session) {
  const placed = [...session.entries].flatMap(({ id, messages }) =>
    messages.map(({ format, body }) => ({ entry: id, format, body })),
  );
  const texts = await sessions.texts(
    session,
    placed.map(({ body }) => body),
  );
  return placed.map(({ entry, format }, at) => ({ entry, format, value: JSON.parse(texts[at]) }));
}

async function branchOf(app, remote, key) {
  await remote.fork(TARGET, { from: 'e0' });
  const options = { branch: TARGET, strategy: 'summarize', preview: true };
  const { id } = await remote.settled(await remote.merge(['main'], options));
  const sessions = app.get(SessionRepository);
  const session = await sessions.load(key);
  const material = await app.get(MaterialReader).ofMerge(session, session.jobs.get(id));
  return { material, records: await recordsOf(sessions, session) };
}

function clientOf(app) {
  async function fetch(url, { method, headers, body }) {
    const payload = body ? Buffer.from(await new Response(body).arrayBuffer()) : undefined;
    const answer = await app.inject({ url, method, headers, payload });
    return new Response(answer.rawPayload, { status: answer.statusCode });
  }
  return new Anabranch({ fetch, retries: 0 });
}

async function* branchesOfFile(app, file, { mostRuns, nextKey }) {
  const bytes = await readFile(file);
  for (const run of runsIn(bytes, mostRuns)) {
    const key = nextKey();
    const remote = clientOf(app).session(key);
    await remote.import(() => [bytes], { run });
    const branch = await branchOf(app, remote, key);
    const name = run === undefined ? file : `${file}:${run}`;
    if (branch.material.threads.length > 0) yield { name, ...branch };
  }
}

/** The whole conversation of each transcript. A folder may hold other files too. */
export async function* branchesIn(paths, mostRuns) {
  const data = await mkdtemp(join(tmpdir(), 'anabranch-evaluation-'));
  let app;
  let count = 0;
  const options = { mostRuns, nextKey: () => `transcript-${++count}` };
  try {
    app = await createApp(new Settings({ data }, false));
    await app.init();
    for (const path of paths) {
      const found = (await isFolder(path)) && (await transcriptsIn(path));
      for (const file of found ? found.sort() : [path]) {
        try {
          yield* branchesOfFile(app, file, options);
        } catch (error) {
          if (found && error.facts?.notATranscript) continue;
          throw new Error(`${file}: ${error.message}`, { cause: error });
        }
      }
    }
  } finally {
    await app?.close();
    await rm(data, { recursive: true, force: true });
  }
}
