import { LIMITS, Problem } from '#domain';
import type { Codec } from '../core/codec.js';
import type { Journal } from '../core/document.js';
import { recordsIn } from '../json/json-lines.js';
import type { Document } from './document.js';
import type { ReadableFile } from './files.js';

/** Replays a transcript file whose later lines can change earlier ones, and returns the resulting conversation. */
export async function readJournal(
  file: ReadableFile,
  codec: Codec,
  journal: Journal,
): Promise<Document> {
  let firstDamaged: number | undefined;
  const records = recordsIn(
    file.chunks(),
    (record) => codec.log?.owns(record) === true,
    (line) => (firstDamaged ??= line),
  );
  for await (const { text, value } of records) {
    journal.add(text, value);
    if (journal.size > LIMITS.requestBytes) throw tooLarge(`${LIMITS.requestBytes / 2 ** 20} MiB`);
  }
  const conversation = journal.conversation();
  if (conversation.messages.length > LIMITS.messagesPerImport)
    throw tooLarge(`${LIMITS.messagesPerImport} messages`);
  const warnings = [...(conversation.warnings ?? [])];
  if (firstDamaged !== undefined)
    warnings.push(
      `The file has damaged lines, starting with line ${firstDamaged}. What they held may be missing.`,
    );
  return { ...conversation, format: codec.name, warnings };
}

const tooLarge = (limit: string): Problem =>
  new Problem(
    'too_large',
    `The conversation in the file has more than ${limit}. Import a copy without its earlier lines.`,
  );
