import { Optional } from '@nestjs/common';
import { QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import { refIn, type Answer, type ContextQuery } from '#contract';
import {
  checkSessionKey,
  confine,
  contextChanges,
  contextFacts,
  headAtVersion,
  keptSlices,
  Problem,
  resolveRef,
  revisionOf,
  sharedWalk,
  slicesOf,
  trim,
  type PlacedMessage,
  type Slices,
} from '#domain';
import { Repairs, type Provider, type Repair } from '#formats';
import { LazyJson, lazyList, RawJson, type Streamed } from '#json';
import { MAX_READ_BYTES, Windows, type ContextWindow } from '#projections';
import { batchesIn, BodyReader, paced, runSteps, SessionLoader, type Head } from '#session-store';
import { SessionQuery } from '../../platform/cqrs/bus.js';
import { listOf } from '../../platform/http/lists.js';
import type { Delivery } from '../../platform/http/streaming.js';
import { LargeConversions } from './large-conversions.js';
import { OutlinedMessages, type ReadBodies } from './outlined-messages.js';
import { arrayOfMessages, ProviderContexts, type StoredContext } from './provider-contexts.js';
import { mayHaveStaleReasoning, StaleReasoning } from './stale-reasoning.js';

type Context = Streamed<Answer<'Context'>>;
type ReadMessages = (batch: readonly PlacedMessage[]) => Promise<readonly Uint8Array[]>;
type MessageFields = Pick<Context, 'system' | 'tools' | 'messages' | 'entries' | 'formats'>;

export class GetContext extends SessionQuery<ContextQuery, Context> {
  constructor(
    input: SessionQuery<ContextQuery, Context>['input'],
    readonly delivery?: Delivery,
  ) {
    super(input);
  }
}

@QueryHandler(GetContext)
export class GetContextHandler implements IQueryHandler<GetContext> {
  constructor(
    private readonly loader: SessionLoader,
    private readonly bodies: BodyReader,
    private readonly providers: ProviderContexts,
    private readonly large: LargeConversions,
    @Optional() private readonly windows?: Windows,
  ) {}

  async execute(query: GetContext): Promise<Context> {
    const { key, confinedTo, request } = query.input;
    checkSessionKey(key);
    const ref = refIn(request) ?? confinedTo;
    const isConverted = (request.for ?? request.maxTokens) !== undefined;
    if (isConverted && request.since !== undefined) {
      throw new Problem(
        'invalid_request',
        '"since" follows the stored messages, so it does not go with "for" or "maxTokens". Leave out one of them.',
      );
    }
    // A branch's whole context may be in Redis, which saves loading the session.
    const triesRedis =
      !isConverted &&
      request.since === undefined &&
      !this.loader.known(key) &&
      ref === (confinedTo ?? ref);
    const window = triesRedis ? await this.windows?.context(key, ref) : undefined;
    if (window && !mayHaveStaleReasoning(window)) return answerOf(window);
    return this.fromSession(query, triesRedis && !window);
  }

  private async fromSession(
    { input: { key, confinedTo, request }, delivery }: GetContext,
    wasMissedInRedis: boolean,
  ): Promise<Context> {
    const { since, sinceTime, for: provider, maxTokens = Infinity } = request;
    const loaded = await this.loader.head(key);
    const session = confine(loaded.session, confinedTo);
    const resolved = resolveRef(session, refIn(request));
    const head = resolved.entry;
    const earlier =
      since === undefined ? undefined : headAtVersion(session, resolved, since, sinceTime);
    const changes = contextChanges(earlier, head);
    const trimmed = await runSteps(trim(head, maxTokens));
    const { firstDropped, tokens } = trimmed;
    const repairs = new Repairs();
    if (firstDropped) repairs.add('trimmed', { entry: firstDropped.id });
    if (wasMissedInRedis) await this.windows?.bodies(loaded, [], true);

    const read = this.readerOf(loaded);
    const outlines = new OutlinedMessages(read, this.large.turnFor(delivery));
    const kept = firstDropped ? trimmed.kept : [{ start: changes.keep, end: Infinity }];
    const stale = new StaleReasoning(this.bodies, session, head);
    const readMessages: ReadMessages = async (batch) =>
      stale.removedFrom(batch, await read(batch.map(({ message }) => message.body)), repairs);
    const { system, tools, ...lists } = provider
      ? await this.converted(provider, { session, head, ...trimmed }, outlines, repairs)
      : await storedFields(
          sharedWalk(() => keptSlices(head, kept)),
          readMessages,
        );
    const hasState = earlier !== undefined && earlier.path.state === head.path.state;
    return {
      revision: revisionOf(session),
      ...contextFacts(resolved),
      tokens,
      state: hasState ? undefined : new RawJson(await this.bodies.stateAt(session, head)),
      ...lists,
      repairs:
        !provider && session.erasedAt !== undefined && !Array.isArray(lists.messages)
          ? lazyList(repairsAfterMessages(repairs))
          : await listOf(slicesOf(repairs.list()), (slice) => slice),
      keep: since === undefined ? undefined : changes.keep,
      system,
      tools,
    };
  }

  /** Reads the start of a context through Redis, which caches it, and the rest of a very large one from the log. */
  private readerOf(loaded: Head): ReadBodies {
    let bytes = 0;
    return (refs) => {
      for (const ref of refs) bytes += ref.bytes;
      return this.windows && bytes <= MAX_READ_BYTES
        ? this.windows.bodies(loaded, refs, false)
        : this.bodies.bytes(loaded.session, refs);
    };
  }

  private async converted(
    provider: Provider,
    context: StoredContext,
    outlines: OutlinedMessages,
    repairs: Repairs,
  ): Promise<MessageFields> {
    const rendered = await this.providers.render(provider, context, outlines, repairs);
    const { system, tools, messages } = rendered;
    return {
      system: system && new RawJson(system),
      tools: tools && new RawJson(tools),
      messages: new LazyJson(() => outlines.restored(arrayOfMessages(rendered))),
      entries: await listOf(slicesOf(messages), (slice) => slice.map(({ entry }) => entry ?? 'e0')),
      formats: await listOf(slicesOf(messages), (slice) => slice.map(() => provider)),
    };
  }
}

/** Stored messages are repaired while a long list of them is sent, so the repairs are known only after that. */
async function* repairsAfterMessages(repairs: Repairs): AsyncGenerator<readonly Repair[]> {
  yield* paced(slicesOf(repairs.list()));
}

async function storedFields(
  placed: () => Slices<PlacedMessage>,
  read: ReadMessages,
): Promise<MessageFields> {
  return {
    messages: await listOf(
      batchesIn(placed(), ({ message }) => [message.body]),
      async (batch) => (await read(batch)).map((body) => new RawJson(body)),
    ),
    entries: await listOf(placed(), (slice) => slice.map(({ entry }) => entry.id)),
    formats: await listOf(placed(), (slice) => slice.map(({ message }) => message.format)),
  };
}

function answerOf({ revision, facts: cached, state, messages, bodies }: ContextWindow): Context {
  const { hasErasures: _, ...facts } = cached;
  return {
    revision,
    ...facts,
    state: state && new RawJson(state),
    messages: bodies.map((body) => new RawJson(body)),
    entries: messages.map(({ entry }) => entry),
    formats: messages.map(({ format }) => format),
    repairs: [],
  };
}
