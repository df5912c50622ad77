// Finds the sessions that a conversation's commands can use: its own, and the earlier ones of its project.

import { AnabranchError, type Checkpoint, type Session } from '#client';
import { all, hasCode, plain, usageError } from '#terminal';
import { labelIn } from '../mirror/labels.js';
import type { Mirror, CurrentBranch } from '../mirror/mirror.js';
import type { Arguments } from './arguments.js';

export type FoundCheckpoint = Checkpoint & { readonly session: string };

/** Returns the key of the session that the conversation is stored in or, if it is not linked yet, its default key. */
export const ownKey = ({ link, conversation }: Mirror): string => link?.key ?? conversation.key;

/**
 * Returns those of another session's data-sharing `rules` that forbid showing it to this conversation's model. The placeholder
 * rule `unknown` means that an agent had not loaded its rules yet. It blocks only conversations that report no rules.
 */
export function blockingRules(
  { request, allowedDataRules }: Mirror,
  rules: readonly string[],
): string[] {
  const own = request.dataRules ? [...request.dataRules, 'unknown'] : [];
  return rules.filter((rule) => !own.includes(rule) && !allowedDataRules.includes(rule));
}

/** Returns the session that `--session` names, or else the conversation's own. */
export async function sessionOf(mirror: Mirror, { session: key }: Arguments): Promise<Session> {
  if (key === undefined) return mirror.current().session;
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

/** Returns the conversation's branch. Throws if the stored branch no longer matches the conversation that the user sees. */
export function requireInSync(mirror: Mirror): CurrentBranch {
  const place = mirror.current();
  if (mirror.isInSync) return place;
  const name = plain(place.fence.branch);
  throw usageError(
    `${name} has moved on without this conversation. Load it with ${mirror.inSentence(`session switch ${name}`)}, or keep this one with ${mirror.inSentence('session branch NAME')}.`,
  );
}

const newestFirst = (found: FoundCheckpoint[]): FoundCheckpoint[] =>
  found.sort((a, b) => b.time.localeCompare(a.time));

/** Lists a session's checkpoints, newest first. For a session that does not exist, the list is empty. */
export async function checkpointsOf({ client }: Mirror, key: string): Promise<FoundCheckpoint[]> {
  const found = await all((page) => client.checkpoints({ ...page, prefix: key }));
  return newestFirst(found.filter(({ session }) => session === key));
}

/** Lists the keys of the project's other sessions that this conversation's model may read, the latest first. */
export async function otherSessionsInProject(mirror: Mirror): Promise<string[]> {
  const { project, host, user } = mirror.labels;
  if (project === undefined) return [];
  const query = { label: `project=${project}`, order: 'recent' } as const;
  return (await all((page) => mirror.client.sessions({ ...page, ...query })))
    .filter(({ labels }) => labelIn(labels, 'host') === host && labelIn(labels, 'user') === user)
    .filter(
      ({ key, dataRules }) => key !== ownKey(mirror) && !blockingRules(mirror, dataRules).length,
    )
    .map(({ key }) => key);
}

/** Lists the checkpoints of the conversation's session and of its project's other sessions, newest first. */
export async function checkpointsInScope(mirror: Mirror): Promise<FoundCheckpoint[]> {
  const { client } = mirror;
  const { project } = mirror.labels;
  const own = await checkpointsOf(mirror, ownKey(mirror));
  if (project === undefined) return own;

  const label = `project=${project}`;
  const keys = new Set(await otherSessionsInProject(mirror));
  const found = await all((page) => client.checkpoints({ ...page, label }));
  return newestFirst([...own, ...found.filter(({ session }) => keys.has(session))]);
}

/** Lists the checkpoints in scope that have this name, newest first. Throws if there are none. */
async function checkpointsNamed(mirror: Mirror, name: string): Promise<FoundCheckpoint[]> {
  const found = (await checkpointsInScope(mirror)).filter((one) => one.name === name);
  if (found.length > 0) return found;
  const inProject = mirror.conversation.project !== undefined;
  const advice = inProject
    ? `in this project. ${mirror.inSentence('checkpoint list')} shows them. For another project's, find its key with "anabranch checkpoint list --all", and add --session KEY`
    : `in this chat. ${mirror.inSentence('checkpoint list')} shows them`;
  throw new AnabranchError('ref_not_found', `There is no checkpoint ${plain(name)} ${advice}.`);
}

/**
 * Returns the sessions that the command's argument may refer to, the likeliest first: the one that `--session` names,
 * or the conversation's own if `lookUp` succeeds there, or else the project's sessions that have such a checkpoint.
 */
export async function findSessions(
  mirror: Mirror,
  args: Arguments,
  lookUp: (session: Session) => Promise<unknown>,
): Promise<[Session, ...Session[]]> {
  if (args.session !== undefined) return [await sessionOf(mirror, args)];
  if (mirror.link) {
    const { session } = mirror.current();
    try {
      await lookUp(session);
      return [session];
    } catch (error) {
      if (!hasCode(error, 'ref_not_found')) throw error;
    }
  }
  const found = await checkpointsNamed(mirror, args.name);
  return found.map(({ session }) => mirror.client.session(session)) as [Session, ...Session[]];
}
