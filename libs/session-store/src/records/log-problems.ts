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
