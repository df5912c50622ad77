import { Injectable } from '@nestjs/common';
import {
  hasOriginalPrefix,
  lateResultsIn,
  type Entry,
  type PlacedMessage,
  type Session,
} from '#domain';
import {
  codecOf,
  renderFor,
  samePrompt,
  viewOf,
  type Provider,
  type Rendered,
  type Repairs,
  type Source,
} from '#formats';
import { BodyReader, TrimmedReads } from '#session-store';

/** Converts stored messages into the input of the renderers. `bodies` has one body for each message. */
export function sourcesOf(
  messages: readonly PlacedMessage[],
  bodies: readonly Uint8Array[],
): Source[] {
  const decoder = new TextDecoder();
  return messages.map(({ entry, message: { format, line } }, at) => {
    const text = decoder.decode(bodies[at]);
    const view = viewOf(format, JSON.parse(text)) ?? { role: 'user', parts: [] };
    const place = { reply: line?.reply, isEarly: line?.awaits !== undefined, hasItsPrefix: false };
    const [codec, lateResults] = [codecOf(format), lateResultsIn(entry)];
    return { entry: entry.id, format, codec, text, view, ...place, lateResults };
  });
}

export interface StoredContext {
  readonly session: Session;
  readonly head: Entry;
  readonly messages: readonly PlacedMessage[];
  readonly bodies: readonly Uint8Array[];
  /** True if no message has been trimmed from the context. */
  readonly isWhole: boolean;
}

/** Converts a stored context into a request for a provider's API. */
@Injectable()
export class ProviderContexts {
  constructor(
    private readonly bodies: BodyReader,
    private readonly trimmedReads: TrimmedReads,
  ) {}

  async render(
    provider: Provider,
    { session, head, messages, bodies, isWhole }: StoredContext,
    repairs: Repairs,
  ): Promise<Rendered> {
    if (codecOf(provider).hasSignedReasoning !== undefined)
      await this.trimmedReads.record(session, head, !isWhole);
    const state = await this.bodies.stateAt(session, head);
    const hadSamePrompt = new Map([[head.path.state?.prompted, true]]);
    const sources = sourcesOf(messages, bodies);

    for (const [at, placed] of messages.entries()) {
      const source = sources[at];
      const reasons = source?.view.parts.some(({ type }) => type === 'reasoning');
      if (!isWhole || !source || !reasons || !hasOriginalPrefix(session, placed, head)) continue;
      const prompted = placed.entry.path.state?.prompted;
      const hasItsPrefix =
        hadSamePrompt.get(prompted) ??
        samePrompt(await this.bodies.stateAt(session, placed.entry), state);
      hadSamePrompt.set(prompted, hasItsPrefix);
      sources[at] = { ...source, hasItsPrefix };
    }
    return renderFor(provider, sources, state, repairs);
  }
}
