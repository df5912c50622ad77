import { Problem } from '#domain';
import { LogError } from '#event-log';

export function toProblem(error: unknown): unknown {
  if (!(error instanceof LogError)) return error;
  if (error.kind === 'unreadable') return new Problem('unreadable_store', error.message);
  if (error.kind !== 'outcome_unknown') {
    return new Problem('unavailable', `${error.message} Nothing was written: try again.`);
  }
  return new Problem(
    'outcome_unknown',
    `${error.message} The command may have been stored: retry it with the same Idempotency-Key.`,
  );
}

export const rethrowAsProblem = (error: unknown): never => {
  throw toProblem(error);
};

/** Turns `unavailable`, which says that nothing was written, into `outcome_unknown`. Used once a command is stored. */
export function asOutcomeUnknown(error: unknown): unknown {
  if (!(error instanceof Problem && error.code === 'unavailable')) return error;
  return new Problem(
    'outcome_unknown',
    'The command was carried out, but the store failed before its answer was read. Retry it with the same Idempotency-Key.',
  );
}
