// The plugin's requests to the hook process about outgoing messages. Each is passed in a request's `send` field.

import { z } from 'zod';

const fence = z.object({ key: z.string(), branch: z.string(), ifEpoch: z.number() });
export const effectSchema = z.object({ key: z.string(), id: z.string() });

/** Where an outgoing message goes. This is stored as the side effect's payload, and the message's text is not. */
const payload = z.object({
  channel: z.string().optional(),
  to: z.string().optional(),
  tool: z.string().optional(),
});

const newSend = {
  payload,
  /** The branch and its epoch when the agent run that wrote the message began. Absent if the store was unreachable. */
  fence: fence.optional(),
  /** How long ago the agent run began. Used to detect a restore during the run if `fence` is absent. */
  ageMs: z.number(),
};

const outcome = z.object({ failed: z.boolean(), messageId: z.string().optional() });

export const questionSchema = z.discriminatedUnion('step', [
  z.object({ step: z.literal('fence') }),
  z.object({ step: z.literal('check'), fence }),
  z.object({ step: z.literal('queue'), ...newSend }),
  z.object({ step: z.literal('claim'), effect: effectSchema }),
  z.object({ step: z.literal('cancel'), effect: effectSchema }),
  z.object({ step: z.literal('report'), effect: effectSchema, outcome }),
  // The last two kinds of request are about a message that waits in OpenClaw's retry queue.
  z.object({ step: z.literal('watch'), delivery: z.string(), ...newSend }),
  z.object({ step: z.literal('forget'), delivery: z.string(), outcome: outcome.optional() }),
]);

export type Question = z.infer<typeof questionSchema>;
export type Fence = z.infer<typeof fence>;
export type EffectRef = z.infer<typeof effectSchema>;
export type Payload = z.infer<typeof payload>;
export type Outcome = z.infer<typeof outcome>;
export type NewSend = z.infer<z.ZodObject<typeof newSend>>;

export interface Answer {
  /** Set when the store could not be reached, or refused the request. */
  readonly failed?: true;
  readonly fence?: Fence;
  readonly effect?: EffectRef;
  /** Set when a restore has undone the agent run that wrote the message, so the message must not be sent. */
  readonly isStale?: boolean;
}
