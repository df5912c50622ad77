import {
  predatesErasure,
  staleReplies,
  type Entry,
  type EntryId,
  type PlacedMessage,
  type Session,
} from '#domain';
import { ERASED, isSentAsStored, withoutSignedReasoning, type Repairs } from '#formats';
import { membersOf } from '#json';
import type { ContextWindow } from '#projections';
import { runSteps, type BodyReader } from '#session-store';

/** Whether a context from Redis has signed reasoning after an erasure. Only a loaded session can tell if that is still valid. */
export function mayHaveStaleReasoning({ facts, messages, bodies }: ContextWindow): boolean {
  if (!facts.hasErasures) return false;
  return messages.some(({ format }, at) => {
    const stored = isSentAsStored(format) ? new TextDecoder().decode(bodies[at]) : '';
    return withoutSignedReasoning(stored) !== stored;
  });
}

/** Tells which replies of a context have signed reasoning that an erasure has made invalid. */
export class StaleReasoning {
  private stale: Promise<ReadonlySet<EntryId>> | undefined;

  constructor(
    private readonly bodies: BodyReader,
    private readonly session: Session,
    private readonly head: Entry,
  ) {}

  /** Returns the entries of all such replies. */
  all(): Promise<ReadonlySet<EntryId>> {
    if (this.session.erasedAt === undefined) return Promise.resolve(new Set());
    return (this.stale ??= this.find());
  }

  /** Walks the context only when it is first asked about a reply from before an erasure. */
  async has(placed: PlacedMessage): Promise<boolean> {
    return predatesErasure(this.session, placed) && (await this.all()).has(placed.entry.id);
  }

  /** Returns the bodies of some messages in their stored format, without reasoning that a provider would refuse. */
  async removedFrom(
    messages: readonly PlacedMessage[],
    bodies: readonly Uint8Array[],
    repairs: Repairs,
  ): Promise<readonly Uint8Array[]> {
    if (this.session.erasedAt === undefined) return bodies;
    const result = [...bodies];
    for (const [at, placed] of messages.entries()) {
      if (!isSentAsStored(placed.message.format) || !(await this.has(placed))) continue;
      const stored = new TextDecoder().decode(bodies[at]);
      const repaired = withoutSignedReasoning(stored);
      if (repaired === stored) continue;
      result[at] = Buffer.from(repaired);
      repairs.add('dropped_reasoning', { entry: placed.entry.id });
    }
    return result;
  }

  private async find(): Promise<ReadonlySet<EntryId>> {
    const state = membersOf(await this.bodies.stateAt(this.session, this.head));
    const isPromptErased = ['system', 'tools'].some((name) => state.get(name)?.includes(ERASED));
    return runSteps(staleReplies(this.session, this.head, isPromptErased));
  }
}
