// The fields that OpenClaw's plugin adds to its requests. The plugin imports only this file's types.

import { z } from 'zod';
import type { Request } from '../kit/protocol.js';

/** The host's name, which is also the name of its transcripts' format. */
export const HOST_NAME = 'openclaw';

const detailsSchema = z.object({
  /** OpenClaw's key for the chat. */
  sessionKey: z.string(),
  /** The key of the session in which the chat is first stored. */
  key: z.string(),
  /** Set for a sub-agent: the chat that spawned it. */
  parent: z.object({ sessionKey: z.string(), key: z.string(), storeId: z.string() }).optional(),
  /** The path of the agent's SQLite database. */
  database: z.string(),
  /** Distinguishes this database from an earlier one at the same path, such as before a rebuild of the machine. */
  storeId: z.string(),
  /** The path of the file that holds a restored conversation until OpenClaw has loaded it into the chat. */
  loadFile: z.string(),
  /** Whether this is the agent's main chat, which by default gets everyone's direct messages. */
  isShared: z.boolean().optional(),
  /** In a shared chat: a hash of the sender, or `OPERATOR`. */
  person: z.string().optional(),
  /** Set when the chat has been deleted in OpenClaw: the time of the deletion. */
  deletedAt: z.number().optional(),
  /** Set when the chat cannot load another conversation now: the reason to show. */
  obstacle: z.string().optional(),
  /** The time at which OpenClaw stops waiting and starts the turn. No conversation may be loaded into the chat after it. */
  deadline: z.number().optional(),
});

/** Sent before a prompt or a command, to bring the chat up to date with its branch. */
export const refreshSchema = z.object({
  /**
   * If the chat has an unanswered prompt newer than this time, its conversation is not replaced. That prompt may
   * belong to the turn that is starting, and loading another conversation would drop it.
   */
  turnsSince: z.number().optional(),
  /** Whether a new conversation should be reminded of unfinished work. */
  wantsNotice: z.boolean(),
  isHeartbeat: z.boolean().optional(),
});

export type Details = z.infer<typeof detailsSchema>;
export type Refresh = z.infer<typeof refreshSchema>;

export const detailsOf = ({ details }: Request): Details => detailsSchema.parse(details);

export const conversationId = (chat: Pick<Details, 'storeId' | 'sessionKey'>): string =>
  `${chat.storeId}:${chat.sessionKey}`;
