import { setTimeout as sleep } from 'node:timers/promises';
import { LogError, type AppendResult, type EventLog, type NewRecord } from '#event-log';

const RESENDS = 3;

/** A random pause that grows with the tries, so that rivals do not collide again and again. */
export const backOff = (tries: number): Promise<void> =>
  sleep(Math.random() * Math.min(2 ** tries, 50));

/** Settles an unknown outcome by sending the same ids at the same revision again. */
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
      // A resend that is refused says nothing of the first try.
      if (!isUnknown || tries === RESENDS) throw unknown ?? error;
      unknown = error;
    }
    await backOff(tries + 4);
  }
}
