import type { DatabaseCopy, StoredConversation } from '../core/database.js';
import { CODECS } from '../registry/codecs.js';
import { notATranscript } from './document.js';
import { refuseUnsupportedDatabase } from './unsupported.js';

/** Lists the conversations in a tool's SQLite database, oldest first. */
export function conversationsInDatabase(copy: DatabaseCopy): Iterable<StoredConversation> {
  const reader = CODECS.find(({ database }) => database?.owns(copy))?.database;
  if (reader) return reader.conversations(copy);
  refuseUnsupportedDatabase(copy.tables);
  throw notATranscript('The file is a SQLite database, but not one that holds transcripts.');
}

/** Reads a transcript file together with the files beside it that complete it. Undefined if no format needs other files. */
export async function conversationAround(path: string): Promise<StoredConversation | undefined> {
  for (const codec of CODECS) {
    const conversation = await codec.withFilesBeside?.(path);
    if (conversation) return conversation;
  }
  return undefined;
}
