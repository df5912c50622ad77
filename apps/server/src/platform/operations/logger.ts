import type { LoggerService } from '@nestjs/common';
import { pino, stdTimeFunctions } from 'pino';
import { Problem } from '#domain';

const MOST_UNREAD_BYTES = 4 * 1024 * 1024;

// A reader of the log that goes away must not take the server with it.
process.stderr.on('error', () => undefined);

/** JSON lines. A reader that stalls loses lines, and does not stall the server. */
export const logger = pino(
  { timestamp: stdTimeFunctions.isoTime, formatters: { level: (level) => ({ level }) } },
  {
    write(line) {
      if (process.stderr.writableLength < MOST_UNREAD_BYTES) process.stderr.write(line);
    },
  },
);

/** These are about a store. The details of other problems can quote what a user sent. */
const SAFE_TO_QUOTE = new Set(['unavailable', 'outcome_unknown', 'unreadable_store']);

/** An error's own message can quote a user's text too, so only its kind and its stack are given. */
export function describeFailure(error: unknown): {
  code?: string;
  detail?: string;
  error?: string;
} {
  if (error instanceof Problem) {
    return { code: error.code, detail: SAFE_TO_QUOTE.has(error.code) ? error.message : undefined };
  }
  if (!(error instanceof Error)) return { error: `a ${typeof error} was thrown` };
  const stack = error.stack ?? '';
  return { error: error.name + stack.slice(stack.indexOf(error.message) + error.message.length) };
}

export function logFailure(during: string, error: unknown): void {
  logger[error instanceof Problem ? 'warn' : 'error'](describeFailure(error), `${during} failed`);
}

const ignore = (): void => undefined;

export const nestLogger: LoggerService = {
  log: ignore,
  warn: ignore,
  error: (failure: unknown) => logFailure('Nest', failure),
};
