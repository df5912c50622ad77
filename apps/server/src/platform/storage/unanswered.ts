import { Problem } from '#domain';

/** For a failure after a command was stored, when `unavailable` would claim that nothing was written. */
export function unanswered(error: unknown): unknown {
  if (!(error instanceof Problem && error.code === 'unavailable')) return error;
  return new Problem(
    'outcome_unknown',
    'The command was carried out, but the store failed before its answer was read. Retry it with the same Idempotency-Key.',
  );
}
