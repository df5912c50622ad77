// A session as a file of JSON Lines. docs/audit.md describes it, and it is a promise.

import { z } from 'zod';
import { LIMITS } from '#domain';
import { nestsDeeperThan } from '#json';

export const BUNDLE_VERSION = 1;

const revision = z.int().nonnegative();

export const headerLine = z.strictObject({
  anabranch: z.literal(BUNDLE_VERSION),
  /** The key that its first event names. */
  session: z.string(),
  /** The key that it was exported from, if that is another. No hash covers it. */
  key: z.string().optional(),
  first: revision,
  /** Of its last event, so that a lost end shows. */
  revision,
  hash: z.string(),
});

/** The envelope and the bodies are strings, so that any JSON reader gives back the bytes that were hashed. */
export const eventLine = z.strictObject({
  revision,
  hash: z.string(),
  previous: z.string().optional(),
  envelope: z.string(),
  bodies: z.array(z.string()),
});

export type HeaderLine = z.infer<typeof headerLine>;
export type EventLine = z.infer<typeof eventLine>;

export const lineOf = (line: HeaderLine | EventLine): string => `${JSON.stringify(line)}\n`;

const decoder = new TextDecoder();

/** `start` is a file's first bytes. */
export const isBundle = (start: Uint8Array): boolean =>
  /^\s*\{\s*"anabranch"\s*:/.test(textOf(start.subarray(0, 1024))) ||
  sessionOfBundle(start) !== undefined;

/** A stored body may lie a few levels deeper than it was sent, but no server has stored one twice as deep. */
export function parsed(text: string): unknown {
  if (nestsDeeperThan(text, 2 * LIMITS.nesting)) return undefined;
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The key that a file's first bytes name, if they begin with a whole header. */
export function sessionOfBundle(start: Uint8Array): string | undefined {
  const [first = ''] = textOf(start).trimStart().split('\n', 1);
  const { data } = headerLine.safeParse(parsed(first));
  return data?.key ?? data?.session;
}

export const textOf = (bytes: Uint8Array): string => decoder.decode(bytes);
