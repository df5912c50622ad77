// Connects a chat with a session that this machine has not written to, as after a rebuild.

import { randomUUID } from 'node:crypto';
import { exact, type Session } from '#client';
import { durationMs } from '#domain';
import { plain } from '#terminal';
import { loadBranch } from '../kit/commands/loading.js';
import type { Cursor } from '../kit/host.js';
import { positionIn, type Link, type Position } from '../kit/mirror/links.js';
import type { Mirror } from '../kit/mirror/mirror.js';
import { sync } from '../kit/mirror/sync.js';
import { NO_SETTINGS } from '../kit/mirror/settings.js';
import { hasLine } from '../kit/mirror/standing.js';
import type { Result } from '../kit/protocol.js';
import { unlessMissing } from './people.js';
import { isLoaded, type Details } from './plugin/protocol.js';
import { cursorAt, withoutHeader } from './transcript/cursor.js';
import { withTranscripts } from './transcript/database.js';
import { resetLine } from './transcript/steps.js';

const WHOLE_WITHIN = '24h';

/** The digest becomes a compaction, so the branch has what the model sees, and the rest can be restored. */
async function compactToDigest(mirror: Mirror, session: Session, branch: string): Promise<boolean> {
  const { items } = await mirror.client.resume({ session: session.key, fullWithin: '1ms' });
  const { digest, briefing, epoch } = items.find((one) => one.session === session.key) ?? {};
  if (!digest) return false;
  const fence = { branch, ifEpoch: epoch };
  await session.saveCheckpoint(`before-compaction/${branch}`, { ...fence, overwrite: true });
  const summary = briefing ? `${digest}\n\n${briefing.text}` : digest;
  const job = await session.settled(await session.compact({ ...fence, summary, keepTokens: 0 }));
  return job.entries.length > 0;
}

/** Brings back the chat's conversation: whole if it is recent, and else as a digest. */
export async function recover(mirror: Mirror): Promise<Result | undefined> {
  const session = mirror.client.session(mirror.conversation.key);
  const info = await session.get().catch(unlessMissing);
  if (!info || info.head === 'e0') return undefined;
  const { branch, activeAt, policy } = info;
  const { tokens } = await session.branch(branch);
  // A Gateway that stops autosaves its chats, which counts as activity but is no part of a conversation.
  const moved = (await session.moves(branch)).items.find(({ kind }) => kind !== 'state');
  const idleMs = Date.now() - Math.min(Date.parse(activeAt), Date.parse(moved?.time ?? activeAt));
  const isOld = tokens > 0 && idleMs > durationMs(String(policy.digestAfter ?? WHOLE_WITHIN));
  const restore = mirror.typed(`checkpoint restore before-compaction/${plain(branch)}`);
  const line =
    isOld && (await compactToDigest(mirror, session, branch))
      ? `This chat's earlier conversation is back as a digest. For all of it: ${restore}`
      : "This chat's earlier conversation is back.";
  // The approvals on this machine were not given in that conversation, so none is withdrawn.
  mirror.settings = {};
  return loadBranch(mirror, session, branch, [line]);
}

/** For a new conversation that must not go to the session that the chat has been in. */
export async function moveToOwnSession(mirror: Mirror, end: Cursor): Promise<void> {
  const { client, conversation, host } = mirror;
  const session = client.session(conversation.key);
  const info = await session.put({ format: host.name });
  let position: Position = info;
  if (info.head !== 'e0') {
    const { branch } = info;
    await session.saveCheckpoint(`before-compaction/${branch}`, { branch, overwrite: true });
    const reset = exact(resetLine(randomUUID(), Date.now()));
    position = await session.append([reset], { branch, format: host.name });
  }
  const cursor = info.head === 'e0' ? withoutHeader(end) : end;
  const prepared = { id: conversation.id, cursor, load: '', discard: () => Promise.resolve() };
  await mirror.adopt(prepared, session, position, NO_SETTINGS);
  await sync(mirror);
  // `session switch -` must not lead to the other session.
  await mirror.remember({ previous: undefined });
}

/**
 * For a transcript that has turns already, as when the store was away at the first of them. The lines
 * that the session lacks go to the end of its active branch, which the chat then loads.
 */
export async function join(
  details: Details,
  session: Session,
): Promise<Position & Cursor & Pick<Link, 'missed'>> {
  const cursor = await withTranscripts(details, async (transcripts) => {
    for (const row of transcripts.rowsFromEnd()) {
      const { id } = row.record;
      if (row.seq === 0 || typeof id !== 'string' || isLoaded(id)) continue;
      if (await hasLine(session, id)) return cursorAt(transcripts.current, row);
    }
    return undefined;
  });
  const position = positionIn(await session.get());
  return { ...position, ...(cursor ?? cursorAt(undefined, undefined)), missed: position.branch };
}
