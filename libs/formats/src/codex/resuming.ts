// Gives an exported rollout a new thread id, so that resuming it does not change the original thread.

import { randomUUID } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { basename, resolve } from 'node:path';
import { fieldsIn, isFields } from '../core/fields.js';
import type { Resuming } from '../core/log.js';
import { recordsIn, type LineRecord } from '../json/json-lines.js';
import { rewriteFile } from '../shared/rewrite-file.js';
import { homeOf, isHeader, store } from './files.js';
import { numbering, ordinalOf, withPayload } from './lines.js';

const linesOf = (file: string): AsyncGenerator<LineRecord> =>
  recordsIn(createReadStream(file), ({ payload }) => isFields(payload));

async function startsWithHeader(file: string): Promise<boolean> {
  for await (const { value } of linesOf(file)) return isHeader(value);
  return false;
}

/** Yields the file's lines with a new thread id. Lines are renumbered, since skipping a damaged line would leave a gap. */
async function* asNewThread(file: string, thread: string): AsyncGenerator<string> {
  const id = JSON.stringify(thread);
  let number: ReturnType<typeof numbering> | undefined;
  for await (const { text, value } of linesOf(file)) {
    if (!number) {
      number = numbering(ordinalOf(text));
      yield number(withPayload(text, { id, session_id: id }));
    } else {
      const namesThread = 'thread_id' in fieldsIn(value.payload);
      yield number(namesThread ? withPayload(text, { thread_id: id }) : text);
    }
  }
}

export const resuming: Required<Resuming> = {
  fileName() {
    const time = new Date().toISOString().slice(0, 'YYYY-MM-DDThh:mm:ss'.length);
    return `rollout-${time.replaceAll(':', '-')}-${randomUUID()}.jsonl`;
  },

  async prepare(file, mayChange) {
    const thread = store.idOf(basename(file));
    if (!mayChange || thread === undefined) {
      return {
        note: 'It has the id of the original thread. For a new thread that Codex can resume, use --out ~/.codex/sessions.',
      };
    }
    if (!(await startsWithHeader(file)))
      return { note: 'It has no session_meta line, so Codex cannot resume it.' };
    await rewriteFile(file, asNewThread(file, thread));
    const command = ['codex', 'resume', thread];
    if (homeOf(resolve(file)) !== undefined) return { command };
    return {
      command,
      note: 'Codex finds it only in its own folder: move it to ~/.codex/sessions.',
    };
  },
};
