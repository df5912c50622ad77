// OpenClaw cannot open a transcript file directly. So the export is laid out like a session of an older release (a
// transcript in the agent's folder, plus an index), which `openclaw doctor` then migrates into the store.

import { randomUUID } from 'node:crypto';
import { createReadStream, existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { withMembers } from '#json';
import type { Resuming } from '../core/log.js';
import { recordsIn } from '../json/json-lines.js';
import { rewriteFile } from '../shared/rewrite-file.js';
import { isEntry } from './entries.js';

const SESSIONS_FOLDER = /[/\\]agents[/\\]([^/\\]+)[/\\]sessions$/;

/** Yields the file with a new id in its header. With the old id, OpenClaw would append to the original transcript. */
async function* withNewId(file: string, id: string): AsyncGenerator<string> {
  const changes = { id: JSON.stringify(id), sessionKey: undefined };
  for await (const { text, value } of recordsIn(createReadStream(file), isEntry))
    yield `${value.type === 'session' ? withMembers(text, changes) : text}\n`;
}

export const resuming: Resuming = {
  fileName: () => `${randomUUID()}.jsonl`,

  async prepare(file, mayChange) {
    const folder = dirname(resolve(file));
    const agent = SESSIONS_FOLDER.exec(folder)?.[1];
    if (!mayChange || agent === undefined) {
      return {
        note: 'To resume it in OpenClaw, stop the Gateway, and export it with --out ~/.openclaw/agents/main/sessions/, or that folder of another agent.',
      };
    }
    const index = join(folder, 'sessions.json');
    if (existsSync(index)) {
      return {
        note: `${index} lists sessions that OpenClaw has not taken in yet. Remove the new file, run "openclaw doctor --fix", and export again.`,
      };
    }
    const sessionId = basename(file, '.jsonl');
    await rewriteFile(file, withNewId(file, sessionId));
    const key = `agent:${agent}:anabranch-${sessionId.slice(0, 8)}`;
    const session = { sessionId, sessionFile: basename(file), updatedAt: Date.now() };
    await writeFile(index, JSON.stringify({ [key]: session }), { flag: 'wx' });
    return {
      command: [
        'openclaw',
        'doctor',
        '--session-sqlite',
        'import',
        '--session-sqlite-agent',
        agent,
      ],
      note: `Stop OpenClaw's Gateway first. It will not start again until this command has made the file its session ${key}.`,
    };
  },
};
