// Before a prompt or a command, brings a chat up to date with changes that were made to its branch elsewhere.

import { plain } from '#terminal';
import { loadBranch } from '../kit/commands/loading.js';
import { unfinishedWork } from '../kit/commands/unfinished.js';
import type { Mirror } from '../kit/mirror/mirror.js';
import type { Result } from '../kit/protocol.js';
import type { Details, Refresh } from './details.js';
import { isLoadDue } from './load-file.js';
import { assignRole, isMemberOf, keyFor } from './people.js';
import { RECOVERED_NOTICE, moveToOwnSession, recover } from './recovery.js';
import { endingOf } from './transcript/ending.js';

async function loadIfBehind(mirror: Mirror, details: Details): Promise<Result | undefined> {
  const { link, status } = mirror;
  const name = link?.missed ?? link?.branch;
  if (name === undefined || (!link?.missed && status === 'same' && !isLoadDue(details)))
    return undefined;
  const { session } = mirror.current();
  if ((await session.branch(name)).archived) return undefined;
  const kept = name === link?.branch ? '' : ` The last turn is on ${plain(link?.branch ?? '')}.`;
  const line = `${plain(name)} was changed elsewhere, and this chat now goes on from there.${kept}`;
  return loadBranch(mirror, session, name, [link?.hasJoined ? RECOVERED_NOTICE + kept : line]);
}

export async function refresh(
  mirror: Mirror,
  details: Details,
  { turnsSince = Infinity, wantsNotice, isHeartbeat }: Refresh,
): Promise<Result & { isRecovery?: boolean }> {
  const { key, person, isShared } = details;
  // In a heartbeat (a turn that OpenClaw starts on a timer), stop at the previous one rather than scan them all each time.
  const { isNewSince, askedAt = 0, cursor } = await endingOf(details, !isHeartbeat);
  if (isShared && person === undefined && (isNewSince || !mirror.link))
    return { lines: mirror.notices };
  if (person !== undefined && mirror.link) {
    if (isNewSince && !(await isMemberOf(mirror.current().session, key, person))) {
      const own = await keyFor(mirror.client, key, person);
      if (own !== mirror.link.key) await moveToOwnSession(mirror, own, person, cursor);
    }
    await assignRole(mirror, person);
  }

  const mayLoad = !details.obstacle && askedAt < turnsSince;
  const isRecovery = !mirror.link && isNewSince === 'start' && askedAt === 0;
  let loaded: Result | undefined;
  if (mayLoad) loaded = await (isRecovery ? recover(mirror) : loadIfBehind(mirror, details));
  if (loaded && !isRecovery) return loaded;

  if (isNewSince === 'reset') await mirror.updateLink({ resetAt: mirror.link?.version });
  const notice = isNewSince && wantsNotice ? await unfinishedWork(mirror) : { lines: [] };
  const lines = [...mirror.notices, ...(loaded?.lines ?? []), ...notice.lines];
  return { ...loaded, ...notice, lines, isRecovery };
}
