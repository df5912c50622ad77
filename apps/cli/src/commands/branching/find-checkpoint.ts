import { AnabranchError, type Briefing, type Session } from '#client';
import { hasCode, pagesOf, shellWord, usageError } from '#terminal';
import type { Invocation } from '../../invocation.js';

const MAX_NAMED = 10;

async function sessionsWith({ client }: Invocation, name: string): Promise<string[]> {
  const keys: string[] = [];
  for await (const { items } of pagesOf({}, (page) => client.checkpoints(page)))
    keys.push(...items.filter((one) => one.name === name).map(({ session }) => session));
  return keys;
}

function choicesOf(keys: readonly string[]): string {
  const flags = keys.slice(0, MAX_NAMED).map((key) => `--session ${shellWord(key)}`);
  const rest = keys.length > MAX_NAMED ? ['one that "anabranch checkpoint list --all" shows'] : [];
  return new Intl.ListFormat('en', { type: 'disjunction' }).format([...flags, ...rest]);
}

/**
 * Finds a checkpoint in the session that `--session` names. Without that option, it tries the current session,
 * and then any other session, provided that only one has a checkpoint of this name.
 */
export async function findCheckpoint(
  run: Invocation,
  name: string,
): Promise<{ session: Session; briefing: Briefing; isElsewhere: boolean }> {
  const open = async (key: string): Promise<{ session: Session; briefing: Briefing }> => {
    const session = run.client.session(key);
    return { session, briefing: await session.briefing(name) };
  };
  const named = run.settings.session;
  const first = named ?? (await run.current.get());
  try {
    if (first !== undefined) return { ...(await open(first)), isElsewhere: false };
  } catch (error) {
    const isAbsent = hasCode(error, 'ref_not_found');
    // The current session may have been deleted, or this token may not cover it.
    const isStale = named === undefined && hasCode(error, 'session_not_found', 'forbidden');
    if (!isAbsent && !isStale) throw error;
  }

  const keys = await sessionsWith(run, name);
  const [only, ...others] = keys;
  const quoted = JSON.stringify(name);
  if (only === undefined) {
    throw new AnabranchError(
      'ref_not_found',
      `There is no checkpoint ${quoted} in any session. "anabranch checkpoint list --all" lists them.`,
    );
  }
  if (named !== undefined) {
    throw new AnabranchError(
      'ref_not_found',
      `There is no checkpoint ${quoted} in session ${JSON.stringify(named)}. To use the one elsewhere, give ${choicesOf(keys)}.`,
    );
  }
  if (others.length === 0) return { ...(await open(only)), isElsewhere: true };
  throw usageError(`${keys.length} sessions have a checkpoint ${quoted}. Give ${choicesOf(keys)}.`);
}
