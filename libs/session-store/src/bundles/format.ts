// A bundle is a session as a file of JSON Lines. The format is public and must stay compatible: see docs/audit.md.

import { z } from 'zod';
import { LIMITS } from '#domain';
import { nestsDeeperThan } from '#json';

export const BUNDLE_VERSION = 2;

const revision = z.int().nonnegative();

export const headerLine = z.strictObject({
  anabranch: z.literal([1, BUNDLE_VERSION]),
  /** The session's key in the bundle's first event. */
  session: z.string(),
  /** The session key that the bundle was exported from, if it differs from `session`. The hash chain does not protect it. */
  key: z.string().optional(),
  first: revision,
  /** The revision and hash of the last event, by which a truncated file is detected. */
  revision,
  hash: z.string(),
});

/** One event in a bundle file. Its metadata and bodies are strings, so any JSON reader returns the bytes that were hashed. */
export const eventLine = z.strictObject({
  revision,
  hash: z.string(),
  previous: z.string().optional(),
  /** The digest of the command's request. The hash chain does not protect it. */
  digest: z.string().max(64).optional(),
  envelope: z.string(),
  annex: z
    .string()
    .regex(/^[^\n]*$/)
    .optional(),
  /** An erased body is null, and so is its salt. Events of storage format 1 have no salts. */
  bodies: z.array(z.string().nullable()),
  salts: z
    .array(
      z
        .string()
        .regex(/^[\da-f]{32}$/)
        .nullable(),
    )
    .optional(),
});

export type HeaderLine = z.infer<typeof headerLine>;
export type EventLine = z.infer<typeof eventLine>;

export const lineOf = (line: HeaderLine | EventLine): string => `${JSON.stringify(line)}\n`;

const decoder = new TextDecoder();

/** Whether a file's first bytes are those of a bundle, which is a whole session exported with all its events. */
export const isBundle = (start: Uint8Array): boolean =>
  /^\s*\{\s*"anabranch"\s*:/.test(textOf(start.subarray(0, 1024))) ||
  sessionOfBundle(start) !== undefined;

/** Parses JSON, or returns undefined if it is invalid or too deep. The depth limit is doubled, as storing can add levels. */
export function parsed(text: string): unknown {
  if (nestsDeeperThan(text, 2 * LIMITS.nesting)) return undefined;
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Returns the session's key from a file's first bytes, or undefined if they do not begin with a whole header. */
export function sessionOfBundle(start: Uint8Array): string | undefined {
  const [first = ''] = textOf(start).trimStart().split('\n', 1);
  const { data } = headerLine.safeParse(parsed(first));
  return data?.key ?? data?.session;
}

export const textOf = (bytes: Uint8Array): string => decoder.decode(bytes);
