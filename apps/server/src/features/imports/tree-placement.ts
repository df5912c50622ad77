// Decides where to import a conversation with several versions, such as a chat with edited messages. Messages are
// matched by id on any branch, because each export may mark a different version as the current one.

import {
  entryBeforeLast,
  replacedAt,
  importBranches,
  importedEntries,
  isOnPath,
  lastHeadMove,
  quote,
  required,
  walkBack,
  type Branch,
  type Entry,
  type Session,
} from '#domain';
import { viewOf, type Transcript, type TranscriptRecord } from '#formats';
import { batchesOf, type BodyReader } from '#session-store';

export interface TreePlacement {
  /** How many messages of the current version are stored. */
  readonly shared: number;
  readonly branch: Branch;
  /** The entry that the file's new messages and its state follow. Undefined if it adds nothing. */
  readonly base?: Entry;
  readonly divergesAfter?: string;
  readonly switchesTo?: string;
  readonly warning?: string;
}

/** Returns the stored entries whose ids match the file's first records, for as long as they form one path. */
function chainOf(session: Session, records: readonly TranscriptRecord[]): Entry[] {
  const chain: Entry[] = [];
  for (const { id } of records) {
    const before = chain.at(-1);
    const next = importedEntries(session, id).find(
      (entry) =>
        entry.path.storedMessages === chain.length + 1 && (!before || isOnPath(before, entry)),
    );
    if (!next) break;
    chain.push(next);
  }
  return chain;
}

/** Returns the stored entries that match the file's first messages by id, up to the first whose content for a model differs. */
async function unchangedIn(
  reader: BodyReader,
  session: Session,
  format: string,
  records: readonly TranscriptRecord[],
): Promise<Entry[]> {
  const chain = chainOf(session, records);
  const seen = (value: unknown): string => JSON.stringify(viewOf(format, value) ?? null);
  const bodies = chain.map(({ messages: [message] }) => required(message, 'message').body);
  let shared = 0;
  for (const batch of batchesOf(bodies, (body) => [body])) {
    for (const stored of await reader.texts(session, batch)) {
      const { text, value } = required(records[shared], 'record');
      // An erased message differs from the file's, whose text must not come back. Its id shows that it is the same one.
      const isErased = replacedAt(session, required(bodies[shared], 'body')) !== undefined;
      if (stored !== text && !isErased && seen(value) !== seen(JSON.parse(stored)))
        return chain.slice(0, shared);
      shared++;
    }
  }
  return chain;
}

/** Whether the branch goes on beyond the path to `last`, and only with messages from the file's other versions of the chat. */
function endsInAlternative(
  { move }: Branch,
  last: Entry,
  { alternatives = [] }: Transcript,
): boolean {
  const ids = new Set(alternatives.flatMap(({ messages }) => messages.map(({ id }) => id)));
  let hasMessages = false;
  for (const entry of walkBack(move.head)) {
    if (isOnPath(entry, last)) break;
    const isImported =
      entry.kind === 'state'
        ? entry.path.state?.imported
        : entry.kind === 'message' && !entry.merge && ids.has(entry.messages[0]?.id ?? '');
    if (!isImported) return false;
    hasMessages ||= entry.kind === 'message';
  }
  return hasMessages;
}

/** Returns undefined if the file has no alternative versions, or the session has none of its message ids. */
export async function placeInTree(
  reader: BodyReader,
  session: Session,
  file: Transcript,
  requested: Branch,
): Promise<TreePlacement | undefined> {
  if (!file.alternatives) return undefined;
  const records: TranscriptRecord[] = [];
  for await (const record of file.records()) records.push(record);
  const stored = await unchangedIn(reader, session, file.format, records);
  const shared = stored.length;
  const hasNewMessages = shared < records.length;
  const last = stored.at(-1) ?? required(entryBeforeLast(requested.move.head, Infinity), 'root');
  const name = quote(requested.name);

  // A file with no new messages must not undo a restore that a user chose.
  const switches =
    (hasNewMessages || lastHeadMove(requested).kind !== 'restore') &&
    endsInAlternative(requested, last, file);

  for (const branch of [requested, ...importBranches(session)]) {
    const { head } = branch.move;
    if (!isOnPath(last, head) || (switches && branch === requested)) continue;
    if (!hasNewMessages) return { shared, branch };
    if (head.path.storedMessages === shared) return { shared, branch, base: head };
  }
  if (switches) {
    const warning = `Another version of the conversation is now the current one, so ${name} has moved to it. The earlier version is kept on a branch "edit/N".`;
    return { shared, branch: requested, base: last, switchesTo: last.id, warning };
  }
  if (shared === 0) return undefined;
  if (hasNewMessages) return { shared, branch: requested, base: last, divergesAfter: last.id };
  const warning = `The version that this file calls current is stored, but ${name} has moved away from it. To have it there, restore to ${last.id}.`;
  return { shared, branch: requested, warning };
}
