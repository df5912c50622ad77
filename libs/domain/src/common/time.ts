import { Problem, quote } from './problem.js';

const ISO_TIME = /^(\d{4}-\d\d-\d\d)(T\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d))?$/;

/** Parses an ISO 8601 time to milliseconds. A time of day needs an offset, or the server's zone would matter. */
export function parseTime(text: string): number {
  const date = ISO_TIME.exec(text)?.[1];
  const time = Date.parse(text);
  // Date.parse reads 30 February as a day in March.
  if (date !== undefined && !Number.isNaN(time) && isoTime(Date.parse(date)).startsWith(date)) {
    return time;
  }
  throw new Problem(
    'invalid_request',
    `${quote(text)} is not an ISO time with an offset, such as 2026-03-01T09:30:00Z. In a URL, write "+" as "%2B".`,
  );
}

export const isoTime = (time: number): string => new Date(time).toISOString();
