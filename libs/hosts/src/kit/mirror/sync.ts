// Keeps a branch in sync with a conversation. Importing the transcript again would not work: after a merge or a
// restore, the host's transcript no longer matches the branch's lines byte for byte.

import { randomBytes } from 'node:crypto';
import { hasCode, plain } from '#terminal';
import { afterLoss, firstSaidBy, linkAnew, relink } from './linking.js';
import { positionIn, type Link } from '../state/links.js';
import type { Mirror } from './mirror.js';
import { describe, sendLines, sendSettings } from './sending.js';
import { compare } from './branch-status.js';

const TRIES = 5;

/** Stores the transcript's new lines, and the host's settings. */
export async function sync(mirror: Mirror): Promise<void> {
  const { conversation } = mirror;
  await conversation.settle?.();
  mirror.settings = (await conversation.settings?.()) ?? mirror.request;
  for (let tries = 1; ; tries++) {
    try {
      mirror.link = (await mirror.links.get(conversation.id)) ?? (await linkAnew(mirror));
      if (mirror.link) await follow(mirror, mirror.link);
      if (!mirror.isInStep || (await staysLeft(mirror))) return;
      await describe(mirror);
      await sendLines(mirror);
      await sendSettings(mirror);
      return;
    } catch (error) {
      if (tries === TRIES) throw error;
      if (hasCode(error, 'session_not_found')) await afterLoss(mirror);
      else if (!hasCode(error, 'stale_write')) throw error;
    }
  }
}

/**
 * Advances the link to the branch's head if the branch has gained only merges or the conversation's own lines. If the
 * branch has diverged, the conversation is forked to a new branch as soon as it has a new reply to store.
 */
async function follow(mirror: Mirror, link: Link): Promise<void> {
  const { conversation } = mirror;
  const session = mirror.client.session(link.key);
  const name = plain(link.branch);
  const compared = await compare(session, link, conversation.id);
  if (!compared) {
    mirror.link = await relink(mirror, link);
    return mirror.link && follow(mirror, mirror.link);
  }
  const { now, standing } = compared;
  [mirror.epoch, mirror.standing] = [now.epoch, standing];
  if (mirror.standing === 'merged') {
    const load = mirror.typed(`session switch ${name}`);
    mirror.notices.push(`${name} has news from elsewhere. To load it: ${load}`);
    await mirror.remember({ missed: link.branch });
  }
  if (mirror.isInStep) {
    if (now.version !== link.version) await mirror.remember(positionIn(now));
    return;
  }
  const reply = await firstSaidBy('assistant', conversation.stepsAfter(link), mirror.host);
  if (reply === undefined) return;
  const own = `${link.branch.slice(0, 200)}-${randomBytes(3).toString('hex')}`;
  const fork = await session.fork(own, { from: link.head });
  await mirror.moveTo(fork);
  await mirror.remember({ missed: link.branch });
  [mirror.epoch, mirror.standing] = [fork.epoch, 'same'];
  mirror.notices.push(
    `${name} has moved on without this conversation, which is now on ${plain(own)}.`,
  );
}

/**
 * Whether a command has replaced this conversation, and it has had no reply since. The host still writes lines to it,
 * such as the command's output. Storing those would make the branch diverge from the newly loaded conversation.
 */
async function staysLeft(mirror: Mirror): Promise<boolean> {
  const { link, conversation, host } = mirror;
  if (!link?.isLeft) return false;
  const reply = await firstSaidBy('assistant', conversation.stepsAfter(link), host);
  if (reply !== undefined) await mirror.remember({ isLeft: undefined });
  return reply === undefined;
}
