import { BodiesNeeded, bodyKey, required, withTexts, type Decision } from '#domain';
import type { Executed, SessionRepository } from '#session-store';

/** A refusal lists all that it lacks, so a third try is needed only if another writer has moved the branch. */
const TRIES = 8;

/** Executes a decision that appends lines of a log, and loads the stored bodies that those lines build on. */
export async function withEarlierBodies(
  sessions: SessionRepository,
  decision: Decision,
  execute: (decision: Decision) => Promise<Executed>,
): Promise<Executed> {
  const texts = new Map<string, string>();
  for (let tries = 1; ; tries++) {
    try {
      return await execute(withTexts(texts, decision));
    } catch (error) {
      if (!(error instanceof BodiesNeeded) || tries === TRIES) throw error;
      const loaded = await sessions.texts(error.session, error.refs);
      for (const [at, ref] of error.refs.entries())
        texts.set(bodyKey(ref), required(loaded[at], 'body'));
    }
  }
}
