import { Injectable } from '@nestjs/common';
import {
  contextChanges,
  hasOriginalPrefix,
  keptSlices,
  type Entry,
  type Session,
  type Trimmed,
} from '#domain';
import {
  codecOf,
  renderFor,
  samePrompt,
  type Provider,
  type Rendered,
  type Repairs,
  type Source,
} from '#formats';
import { BodyReader, paced, runSteps, TrimmedReads } from '#session-store';
import { checkConvertible, type OutlinedMessages } from './outlined-messages.js';
import { StaleReasoning } from './stale-reasoning.js';

export interface StoredContext extends Trimmed {
  readonly session: Session;
  readonly head: Entry;
}

function lengthOf({ head, kept }: StoredContext): number {
  const { added: length } = contextChanges(undefined, head);
  return kept.reduce((sum, { start, end }) => sum + Math.min(end, length) - start, 0);
}

/** Converts a stored context into a request for a provider's API. */
@Injectable()
export class ProviderContexts {
  constructor(
    private readonly bodies: BodyReader,
    private readonly trimmedReads: TrimmedReads,
  ) {}

  /** The request is made from `outlines`, which must restore the texts of its messages before they are sent. */
  async render(
    provider: Provider,
    context: StoredContext,
    outlines: OutlinedMessages,
    repairs: Repairs,
  ): Promise<Rendered> {
    const length = lengthOf(context);
    checkConvertible(length);
    await outlines.makeRoomFor(length, context.tokens);

    const { session, head, kept } = context;
    const isWhole = context.firstDropped === undefined;
    if (codecOf(provider).hasSignedReasoning !== undefined)
      await this.trimmedReads.record(session, head, !isWhole);
    const state = await this.bodies.stateAt(session, head);
    const hadSamePrompt = new Map([[head.path.state?.prompted, true]]);
    const stale = new StaleReasoning(this.bodies, session, head);
    const sources: Source[] = [];

    for await (const messages of paced(keptSlices(head, kept))) {
      const slice = await outlines.sources(messages);
      for (const [at, placed] of messages.entries()) {
        const source = slice[at];
        const reasons = source?.view.parts.some(({ type }) => type === 'reasoning');
        if (!isWhole || !source || !reasons || !hasOriginalPrefix(session, placed, head)) continue;
        if (await stale.has(placed)) continue;
        const prompted = placed.entry.path.state?.prompted;
        const hasItsPrefix =
          hadSamePrompt.get(prompted) ??
          samePrompt(await this.bodies.stateAt(session, placed.entry), state);
        hadSamePrompt.set(prompted, hasItsPrefix);
        slice[at] = { ...source, hasItsPrefix };
      }
      for (const source of slice) sources.push(source);
    }
    return runSteps(renderFor(provider, sources, state, repairs));
  }
}

/** Yields the text of a JSON array of a request's messages. */
export function* arrayOfMessages({ messages }: Rendered): Generator<string> {
  yield '[';
  for (const [at, { text }] of messages.entries()) yield at > 0 ? `,${text}` : text;
  yield ']';
}
