// Connects a chat to a session that this machine has not written to, for example after the machine was rebuilt.

import { randomUUID } from 'node:crypto';
import { exact, type Session } from '#client';
import { durationMs } from '#domain';
import { plain } from '#terminal';
import { loadBranch } from '../kit/commands/loading.js';
import type { Cursor } from '../kit/conversation.js';
import { ignoreMissingSession } from '../kit/errors.js';
import { hasLine } from '../kit/mirror/branch-status.js';
import { withLabels } from '../kit/mirror/labels.js';
import type { Mirror } from '../kit/mirror/mirror.js';
import { isWorthSaving } from '../kit/mirror/sending.js';
import { NO_SETTINGS } from '../kit/mirror/settings.js';
import { sync } from '../kit/mirror/sync.js';
import type { Result } from '../kit/protocol.js';
import { positionIn, type Link, type Position } from '../kit/state/links.js';
import type { Details } from './details.js';
import { labelsOfMember } from './people.js';
import { isLoadedCopy } from './plugin/protocol.js';
import { cursorAt, withoutHeader } from './transcript/cursor.js';
import { withTranscripts } from './transcript/database.js';
import { resetLine } from './transcript/steps.js';

const DIGEST_AFTER = '24h';
export const RECOVERED_NOTICE = "This chat's earlier conversation is back.";

/** Saves a checkpoint, then replaces the branch's context with the session's short summary. Returns whether it did. */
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

/** Loads the chat's stored conversation: in full if it is recent, and otherwise as a digest. */
export async function recover(mirror: Mirror): Promise<Result | undefined> {
  const session = mirror.client.session(mirror.conversation.key);
  const info = await session.get().catch(ignoreMissingSession);
  if (!info || info.head === 'e0') return undefined;
  const { branch, activeAt, policy } = info;
  const { tokens } = await session.branch(branch);
  // `activeAt` also changes when OpenClaw autosaves at shutdown, so the idle time counts from the branch's last move too.
  const moved = (await session.moves(branch)).items.find(({ kind }) => kind !== 'state');
  const idleMs = Date.now() - Math.min(Date.parse(activeAt), Date.parse(moved?.time ?? activeAt));
  const isOld = tokens > 0 && idleMs > durationMs(String(policy.digestAfter ?? DIGEST_AFTER));
  const restore = mirror.withPrefix(`checkpoint restore before-compaction/${plain(branch)}`);
  const line =
    isOld && (await compactToDigest(mirror, session, branch))
      ? `This chat's earlier conversation is back as a digest. For all of it: ${restore}`
      : RECOVERED_NOTICE;
  // The approvals on this machine were not given in the stored conversation, so none of them is withdrawn.
  mirror.settings = {};
  return loadBranch(mirror, session, branch, tokens > 0 ? [line] : []);
}

/** Links a shared chat's new conversation to the person's own session, instead of the previous sender's. */
export async function moveToOwnSession(
  mirror: Mirror,
  key: string,
  person: string,
  end: Cursor,
): Promise<void> {
  const { client, conversation, host } = mirror;
  const session = client.session(key);
  const { labels = [] } = (await session.get().catch(ignoreMissingSession)) ?? {};
  const info = await session.put({
    format: host.name,
    labels: withLabels(labels, labelsOfMember(person)),
  });
  let position: Position = info;
  if (info.head !== 'e0') {
    const { branch } = info;
    if (await isWorthSaving(session, branch))
      await session.saveCheckpoint(`before-compaction/${branch}`, { branch, overwrite: true });
    const reset = exact(resetLine(randomUUID(), Date.now()));
    position = await session.append([reset], { branch, format: host.name });
  }
  const cursor = info.head === 'e0' ? withoutHeader(end) : end;
  await mirror.linkPrepared({ id: conversation.id, cursor }, session, position, NO_SETTINGS);
  // The waiting notices are about the previous session, which this person must not see.
  mirror.notices.splice(
    0,
    Infinity,
    `This conversation is saved in your own session, ${plain(key)}. The checkpoints of the chat's last session come back when its sender starts a new conversation.`,
  );
  await sync(mirror);
  // `session switch -` must not lead to the other session.
  await mirror.updateLink({ previous: undefined });
}

/**
 * Links a chat that already has turns to an existing session, for example if the store was down at the first turn. Returns a
 * cursor after the last transcript line that the session has. Later lines go to the active branch, which the chat then loads.
 */
export async function join(
  details: Details,
  session: Session,
): Promise<Position & Cursor & Pick<Link, 'missed' | 'hasJoined'>> {
  const cursor = await withTranscripts(details, async (transcripts) => {
    for (const row of transcripts.rowsFromEnd()) {
      const { id } = row.record;
      if (row.seq === 0 || typeof id !== 'string' || isLoadedCopy(id)) continue;
      if (await hasLine(session, id)) return cursorAt(transcripts.current, row);
    }
    return undefined;
  });
  const position = positionIn(await session.get());
  const { tokens } = await session.branch(position.branch);
  const toLoad = tokens > 0 && { missed: position.branch, hasJoined: true };
  return { ...position, ...(cursor ?? cursorAt(undefined, undefined)), ...toLoad };
}
