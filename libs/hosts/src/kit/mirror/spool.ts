// The conversations that may have lines that the store lacks. Their lines wait in the host's own
// transcripts, so the spool holds only the request that finds each transcript again.

import { z } from 'zod';
import { isRunning } from '../plugin/is-running.js';
import { requestSchema } from '../protocol.js';
import type { JsonFolder } from './json-folder.js';

export const ticketSchema = z.object({ request: requestSchema, hasFailed: z.boolean() });

/** Written before each sync, and removed once the conversation has ended and is stored whole. */
export type Ticket = z.infer<typeof ticketSchema>;

/** By the id of the conversation. */
export type Spool = JsonFolder<Ticket>;

/** The conversation has been closed, or its host has crashed. */
export const hasEnded = ({ request }: Ticket): boolean =>
  request.event === 'exit' || !isRunning(request.pid);

export const needsCatchingUp = (ticket: Ticket): boolean => ticket.hasFailed || hasEnded(ticket);
