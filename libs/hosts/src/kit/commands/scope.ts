// Which sessions a conversation's commands reach: its own, and the earlier ones of its project.

import pLimit from 'p-limit';
import { AnabranchError, type Checkpoint, type Session } from '#client';
import { all, hasCode, plain, usageError } from '#terminal';
import { labelIn } from '../mirror/labels.js';
import type { Mirror, Place } from '../mirror/mirror.js';
import type { Arguments } from './arguments.js';

export type FoundCheckpoint = Checkpoint & { readonly session: string };

const READS_AT_ONCE = 8;

/** A chat keeps its key when the host resets it, so it may have a session before it has a link. */
export const ownKey = ({ link, conversation }: Mirror): string => link?.key ?? conversation.key;

/**
 * The data rules of another session that keep it from this conversation's model. A host that has since
 * learnt its rules may go on with a session that it stored while they were unknown.
 */
function blockingRules({ request, allowedDataRules }: Mirror, rules: readonly string[]): string[] {
  const own = request.dataRules ? [...request.dataRules, 'unknown'] : [];
  return rules.filter((rule) => !own.includes(rule) && !allowedDataRules.includes(rule));
}

/** The session that `--session` names, or else the conversation's own. */
export async function sessionOf(mirror: Mirror, { session: key }: Arguments): Promise<Session> {
  if (key === undefined) return mirror.place().session;
  const session = mirror.client.session(key);
  if (key === ownKey(mirror)) return session;
  if (mirror.conversation.project === undefined)
    throw usageError('A chat can use only its own session, so leave out --session.');
  const rules = plain(blockingRules(mirror, (await session.get()).dataRules).join(','));
  if (rules === '') return session;
  throw usageError(
    `That session has data rules that this conversation lacks. If its model may read the session, set ANABRANCH_ALLOW_DATA_RULES=${rules}.`,
  );
}

/** A command must not move a branch that holds another conversation than the one on the screen. */
export function placeInStep(mirror: Mirror): Place {
  const place = mirror.place();
  if (mirror.isInStep) return place;
  const name = plain(place.fence.branch);
  throw usageError(
    `${name} has moved on without this conversation. Load it with ${mirror.typed(`session switch ${name}`)}, or keep this one with ${mirror.typed('session branch NAME')}.`,
  );
}

async function keysInScope(mirror: Mirror): Promise<string[]> {
  const { project, host, user } = mirror.labels;
  if (project === undefined) return [ownKey(mirror)];
  const label = `project=${project}`;
  const keys = (await all((page) => mirror.client.sessions({ ...page, label })))
    .filter(({ labels }) => labelIn(labels, 'host') === host && labelIn(labels, 'user') === user)
    .filter(({ dataRules }) => blockingRules(mirror, dataRules).length === 0)
    .map(({ key }) => key);
  return [...new Set([ownKey(mirror), ...keys])];
}

/** The newest first. They come from the catalog, so no session has to be loaded. */
export async function checkpointsIn(
  { client }: Mirror,
  keys: readonly string[],
): Promise<FoundCheckpoint[]> {
  const lists = await pLimit(READS_AT_ONCE).map(keys, async (key) => {
    const found = await all((page) => client.checkpoints({ ...page, prefix: key }));
    return found.filter(({ session }) => session === key);
  });
  return lists.flat().sort((a, b) => b.time.localeCompare(a.time));
}

export const checkpointsInScope = async (mirror: Mirror): Promise<FoundCheckpoint[]> =>
  checkpointsIn(mirror, await keysInScope(mirror));

/** The checkpoints with this name in the project, the newest first. It throws if there is none. */
async function checkpointsNamed(mirror: Mirror, name: string): Promise<FoundCheckpoint[]> {
  const found = (await checkpointsInScope(mirror)).filter((one) => one.name === name);
  if (found.length > 0) return found;
  const inProject = mirror.conversation.project !== undefined;
  const advice = inProject
    ? `in this project. ${mirror.typed('checkpoint list')} shows them. For another project's, find its key with "anabranch checkpoint list --all", and add --session KEY`
    : `in this chat. ${mirror.typed('checkpoint list')} shows them`;
  throw new AnabranchError('ref_not_found', `There is no checkpoint ${plain(name)} ${advice}.`);
}

/**
 * The sessions in which the command's name may be meant, the likeliest first: the one that `--session`
 * names, or the conversation's own if `lookUp` finds the name there, or else those of the project.
 */
export async function sessionsWith(
  mirror: Mirror,
  given: Arguments,
  lookUp: (session: Session) => Promise<unknown>,
): Promise<[Session, ...Session[]]> {
  if (given.session !== undefined) return [await sessionOf(mirror, given)];
  if (mirror.link) {
    const { session } = mirror.place();
    try {
      await lookUp(session);
      return [session];
    } catch (error) {
      if (!hasCode(error, 'ref_not_found')) throw error;
    }
  }
  const found = await checkpointsNamed(mirror, given.name);
  return found.map(({ session }) => mirror.client.session(session)) as [Session, ...Session[]];
}
