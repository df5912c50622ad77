import {
  AccessDeniedError,
  MaxAppendSizeExceededError,
  StreamDeletedError,
} from '@eventstore/db-client';
import { LogError } from '../event-log.js';

const NEVER_SENT = /No connection established|Name resolution failed/i;

/** Returns a `LogError` for a failure that wrote nothing and that a retry would not fix. Undefined for any other error. */
export function permanentFailure(error: unknown): LogError | undefined {
  if (error instanceof LogError) return error;
  if (error instanceof AccessDeniedError) {
    return new LogError(
      'denied',
      'EventStoreDB denied access. Check the user and password. The user must be able to read $all, as members of $admins can.',
    );
  }
  if (error instanceof MaxAppendSizeExceededError) {
    return new LogError('too_large', "EventStoreDB's MaxAppendSize must be at least 1 MiB.");
  }
  if (error instanceof StreamDeletedError) {
    return new LogError(
      'unreadable',
      'A stream has been deleted in EventStoreDB itself, for good.',
    );
  }
  if (String(error).includes('InvalidPosition')) return LogError.unknownCursor();
  return undefined;
}

/** Whether a call certainly never reached the server. After any other error, a write may have happened. */
export const wasNeverSent = (error: unknown): boolean => NEVER_SENT.test(String(error));

export const timedOut = (ms: number): Error => new Error(`no answer within ${ms / 1000} seconds`);

export function failure(kind: 'unavailable' | 'outcome_unknown', error: unknown): LogError {
  const reason = (error instanceof Error ? error.message : String(error)).slice(0, 200);
  return new LogError(kind, `EventStoreDB is not available (${reason.replace(/[.\s]+$/, '')}).`);
}
