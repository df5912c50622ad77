// Keeps a branch in sync with a conversation. Importing the transcript again would not work: after a merge or a
// restore, the host's transcript no longer matches the branch's lines byte for byte.

import { randomBytes } from 'node:crypto';
import { hasCode, plain } from '#terminal';
import { positionIn, type Link } from '../state/links.js';
import { compareBranch } from './branch-status.js';
import { noteErasures } from './erasures/guard.js';
import { handleMissingSession, firstTextBy, createLink, relink } from './linking.js';
import type { Mirror } from './mirror.js';
import { sendLabelsAndRules, sendLines, sendSettings } from './sending.js';

const MAX_TRIES = 5;

/** Stores the transcript's new lines, and the host's settings. */
export async function sync(mirror: Mirror): Promise<void> {
  const { conversation } = mirror;
  await conversation.settle?.();
  mirror.settings = (await conversation.settings?.()) ?? mirror.request;
  for (let tries = 1; ; tries++) {
    try {
      mirror.link = (await mirror.links.get(conversation.id)) ?? (await createLink(mirror));
      if (mirror.link) await reconcile(mirror, mirror.link);
      if (!mirror.isInSync || (await isStillReplaced(mirror))) return;
      await sendLabelsAndRules(mirror);
      await sendLines(mirror);
      await sendSettings(mirror);
      return;
    } catch (error) {
      if (tries === MAX_TRIES) throw error;
      if (hasCode(error, 'session_not_found')) await handleMissingSession(mirror);
      else if (!hasCode(error, 'stale_write')) throw error;
    }
  }
}

/**
 * Handles a branch that has moved since the last sync. If only merges or this conversation's own lines were added, the
 * conversation goes on at the new head. After a restore or another writer's messages, its next reply goes to a new branch.
 */
async function reconcile(mirror: Mirror, link: Link): Promise<void> {
  const { conversation } = mirror;
  const session = mirror.client.session(link.key);
  const name = plain(link.branch);
  const compared = await compareBranch(session, link, conversation.id);
  if (!compared) {
    mirror.link = await relink(mirror, link);
    return mirror.link && reconcile(mirror, mirror.link);
  }
  const { now, status } = compared;
  [mirror.epoch, mirror.status] = [now.epoch, status];
  await noteErasures(mirror, link, now);
  if (mirror.status === 'merged') {
    const load = mirror.withPrefix(`session switch ${name}`);
    mirror.notices.push(`${name} has news from elsewhere. To load it: ${load}`);
    await mirror.updateLink({ missed: link.branch });
  }
  if (mirror.isInSync) {
    if (now.version !== link.version) await mirror.updateLink(positionIn(now));
    return;
  }
  const reply = await firstTextBy('assistant', conversation.stepsAfter(link), mirror.host);
  if (reply === undefined) return;
  const own = `${link.branch.slice(0, 200)}-${randomBytes(3).toString('hex')}`;
  const fork = await session.fork(own, { from: link.head });
  await mirror.moveTo(fork);
  await mirror.updateLink({ missed: link.branch });
  [mirror.epoch, mirror.status] = [fork.epoch, 'same'];
  mirror.notices.push(
    `${name} has moved on without this conversation, which is now on ${plain(own)}.`,
  );
}

/**
 * Whether a restore or switch has left this conversation, and the model has not replied in it since. The agent still writes
 * lines such as the command's output to the old transcript file, and those must not reach the new conversation's branch.
 */
async function isStillReplaced(mirror: Mirror): Promise<boolean> {
  const { link, conversation, host } = mirror;
  if (!link?.isLeft) return false;
  const reply = await firstTextBy('assistant', conversation.stepsAfter(link), host);
  if (reply !== undefined) await mirror.updateLink({ isLeft: undefined });
  return reply === undefined;
}
