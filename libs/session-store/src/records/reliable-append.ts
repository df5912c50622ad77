import { setTimeout as sleep } from 'node:timers/promises';
import { LogError, type AppendResult, type EventLog, type NewRecord } from '#event-log';

const RESENDS = 3;

/** Sleeps for a random time that grows with each try, so that competing writers do not keep colliding. */
export const backOff = (tries: number): Promise<void> =>
  sleep(Math.random() * Math.min(2 ** tries, 50));

/** Appends records. If the outcome is unknown, it resends the same ids at the same revision, which the log deduplicates. */
export async function appendReliably(
  log: EventLog,
  stream: string,
  expected: number,
  records: readonly NewRecord[],
): Promise<AppendResult> {
  let unknown: LogError | undefined;
  for (let tries = 0; ; tries++) {
    try {
      return await log.append(stream, expected, records);
    } catch (error) {
      const isUnknown = error instanceof LogError && error.kind === 'outcome_unknown';
      // If a resend fails, the first try may still have been stored, so the outcome stays unknown.
      if (!isUnknown || tries === RESENDS) throw unknown ?? error;
      unknown = error;
    }
    await backOff(tries + 4);
  }
}
