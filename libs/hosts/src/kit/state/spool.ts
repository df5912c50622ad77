// The spool lists the conversations that may have unstored lines. The lines themselves stay in the host's transcripts,
// so a spool entry has only the request that is needed to find the transcript again.

import { z } from 'zod';
import { isRunning } from '../plugin/is-running.js';
import { requestSchema } from '../protocol.js';
import type { JsonFolder } from './json-folder.js';

export const spoolEntrySchema = z.object({ request: requestSchema, hasFailed: z.boolean() });

/** A conversation that may be unsaved. Written before each sync, and removed once it has ended and is fully stored. */
export type SpoolEntry = z.infer<typeof spoolEntrySchema>;

/** The records of the conversations that may be unsaved, by conversation id. */
export type Spool = JsonFolder<SpoolEntry>;

/** Whether the conversation was closed, or its host is no longer running. */
export const hasEnded = ({ request }: SpoolEntry): boolean =>
  request.event === 'exit' || !isRunning(request.pid);

export const needsCatchingUp = (entry: SpoolEntry): boolean => entry.hasFailed || hasEnded(entry);
