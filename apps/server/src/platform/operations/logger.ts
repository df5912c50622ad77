import type { LoggerService } from '@nestjs/common';
import { pino, stdTimeFunctions } from 'pino';
import { Problem } from '#domain';

const MAX_UNREAD_BYTES = 4 * 1024 * 1024;

// Ignore write errors, so that the server survives when the process that reads its log exits.
process.stderr.on('error', () => undefined);

/** Writes JSON lines to stderr. If the reader stalls, lines are dropped, so that the server never blocks. */
export const logger = pino(
  { timestamp: stdTimeFunctions.isoTime, formatters: { level: (level) => ({ level }) } },
  {
    write(line) {
      if (process.stderr.writableLength < MAX_UNREAD_BYTES) process.stderr.write(line);
    },
  },
);

/** Problems whose details may be logged, because they describe a store. Other details can quote a user's text. */
const SAFE_TO_QUOTE = new Set(['unavailable', 'outcome_unknown', 'unreadable_store']);

/** Describes an error for the log by its name and stack. Its message is left out, since it can quote a user's text. */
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
