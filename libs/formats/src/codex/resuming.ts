// Makes an exported rollout a new thread, so that resuming it leaves the original thread alone.

import { randomUUID } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { basename, resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { fieldsIn, isFields } from '../core/fields.js';
import type { Resuming } from '../core/log.js';
import { recordsIn, type LineRecord } from '../json/json-lines.js';
import { homeOf, isHeader, store } from './files.js';
import { numbering, ordinalOf, withPayload } from './lines.js';

const linesOf = (file: string): AsyncGenerator<LineRecord> =>
  recordsIn(createReadStream(file), ({ payload }) => isFields(payload));

async function startsWithHeader(file: string): Promise<boolean> {
  for await (const { value } of linesOf(file)) return isHeader(value);
  return false;
}

/** It numbers the lines again, since a damaged line that is left out would leave a gap. */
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

export const resuming: Resuming = {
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
    const draft = `${file}.part`;
    try {
      await pipeline(asNewThread(file, thread), createWriteStream(draft));
      await rename(draft, file);
    } finally {
      await rm(draft, { force: true });
    }
    const command = ['codex', 'resume', thread];
    if (homeOf(resolve(file)) !== undefined) return { command };
    return {
      command,
      note: 'Codex finds it only in its own folder: move it to ~/.codex/sessions.',
    };
  },
};
