// What the plugin sends on standard input, and what it is answered.

import { z } from 'zod';
import { usageError } from '../failure.js';

const request = z.object({
  event: z.enum(['turn', 'compact', 'exit', 'command']),
  transcriptPath: z.string(),
  /** Absent when Claude Code does not know them. */
  dataRules: z.array(z.string()).optional(),
  /** The uuid of the conversation's last message, which may not be on disk yet. */
  lastRow: z.string().optional(),
  /** The slash command as it was typed, without the slash. */
  line: z.string().default(''),
  /** What the model wrote for an `ask`. */
  summary: z
    .object({ source: z.string(), attempt: z.int().default(1), text: z.string() })
    .optional(),
});

export type Request = z.infer<typeof request>;

export interface Reply {
  readonly lines: readonly string[];
  /** The id of a new transcript, for Claude Code to go on in. */
  readonly load?: string;
  /** Send the command again, with `source`, `attempt` and the model's answers as `summary`. */
  readonly ask?: {
    readonly source: string;
    readonly attempt: number;
    readonly prompts: readonly string[];
  };
}

export function requestIn(text: string): Request {
  try {
    return request.parse(JSON.parse(text));
  } catch {
    throw usageError(
      'That is no request of the plugin. Run "anabranch claude-code install" again.',
    );
  }
}
