// A session as a file of JSON Lines. docs/audit.md describes it, and it is a promise.

import { z } from 'zod';

export const BUNDLE_VERSION = 1;

const revision = z.int().nonnegative();

export const headerLine = z.strictObject({
  anabranch: z.literal(BUNDLE_VERSION),
  /** The key that its first event names. */
  session: z.string(),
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
  /^\s*\{\s*"anabranch"\s*:/.test(decoder.decode(start.subarray(0, 1024)));

export const textOf = (bytes: Uint8Array): string => decoder.decode(bytes);
