// What a plugin sends to `anabranch HOST hook`, and what it gets back: one JSON object on each line.

import { z } from 'zod';
import { usageError } from '#terminal';

const approval = z.object({
  /** What is allowed, in words for the user. It also identifies the approval. */
  name: z.string(),
  /** Whether the plugin can withdraw it. */
  isRevocable: z.boolean(),
});

export const requestSchema = z.object({
  /**
   * `start` is sent for a conversation that is new or has been reset. `turn` is sent whenever the
   * transcript may have grown, and also before a turn, so that a crash in that turn is noticed.
   */
  event: z.enum(['start', 'turn', 'exit', 'command']),
  /** Empty if the host keeps no transcript of this conversation. */
  transcriptPath: z.string().default(''),
  /** The agent's working folder. */
  folder: z.string().optional(),
  /**
   * The host's process, if that did not start the hook itself. Once it has ended, another conversation
   * stores what this one left.
   */
  pid: z.int().positive().optional(),
  model: z.string().optional(),
  approvals: z.array(approval).readonly().optional(),
  contextWindow: z.number().positive().optional(),
  usedTokens: z.number().optional(),
  /** An organisation's rules on where the conversation may be sent, such as `zdr`. */
  dataRules: z.array(z.string()).optional(),
  /** For the host's own folder. It is saved on disk, so it holds no text of the conversation. */
  details: z.record(z.string(), z.unknown()).optional(),
  /** The command as it was typed, without its prefix. */
  line: z.string().optional(),
  /** What the model wrote for an `ask`. */
  summary: z
    .object({ source: z.string(), attempt: z.int().default(1), text: z.string() })
    .optional(),
});

export type Request = z.infer<typeof requestSchema>;
export type Approval = z.infer<typeof approval>;

export interface Reply {
  /** For the user. It may be empty. */
  readonly text: string;
  readonly failed?: true;
  /** For the model, to go with its next request. */
  readonly context?: string;
  /** What the plugin should load in place of the present conversation. */
  readonly load?: string;
  /** With `load`: the model to select. */
  readonly model?: string;
  /** With `load`: the names of the approvals to withdraw. */
  readonly revoke?: readonly string[];
  /** Send the command again, with `source`, `attempt` and the model's answers as `summary`. */
  readonly ask?: {
    readonly source: string;
    readonly attempt: number;
    readonly prompts: readonly string[];
  };
}

/** A reply whose text is still in lines. */
export type Result = Omit<Reply, 'text'> & { readonly lines: readonly string[] };

export function requestIn(input: unknown, host: string): Request {
  const { data } = requestSchema.safeParse(input);
  if (data) return data;
  throw usageError(`That is no request of the plugin. Run "anabranch ${host} install" again.`);
}
