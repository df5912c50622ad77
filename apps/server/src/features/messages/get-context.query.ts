import { Optional } from '@nestjs/common';
import { QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import { refIn, type Answer, type ContextQuery } from '#contract';
import {
  checkSessionKey,
  confine,
  contextChanges,
  contextFacts,
  headAtVersion,
  isBesideSummary,
  Problem,
  resolveRef,
  revisionOf,
  trim,
} from '#domain';
import { Repairs, type Provider, type Rendered } from '#formats';
import { RawJson } from '#json';
import { windowMessageOf, Windows, type ContextWindow } from '#projections';
import { BodyReader, SessionLoader } from '#session-store';
import { SessionQuery } from '../../platform/cqrs/bus.js';
import { ProviderContexts } from './provider-contexts.js';

export class GetContext extends SessionQuery<ContextQuery, Answer<'Context'>> {}

@QueryHandler(GetContext)
export class GetContextHandler implements IQueryHandler<GetContext> {
  constructor(
    private readonly loader: SessionLoader,
    private readonly bodies: BodyReader,
    private readonly providers: ProviderContexts,
    @Optional() private readonly windows?: Windows,
  ) {}

  async execute({ input }: GetContext): Promise<Answer<'Context'>> {
    const { key, confinedTo, request } = input;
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
    return window ? answerOf(window) : this.fromSession(input, triesRedis);
  }

  private async fromSession(
    { key, confinedTo, request }: GetContext['input'],
    wasMissedInRedis: boolean,
  ): Promise<Answer<'Context'>> {
    const { since, sinceTime, for: provider, maxTokens = Infinity } = request;
    const loaded = await this.loader.head(key);
    const session = confine(loaded.session, confinedTo);
    const resolved = resolveRef(session, refIn(request));
    const head = resolved.entry;
    const earlier = since === undefined ? undefined : headAtVersion(resolved, since, sinceTime);
    const changes = contextChanges(earlier, head);
    const { kept: messages, dropped, tokens } = trim(head, changes.messages(), maxTokens);
    const refs = messages.map(({ message }) => message.body);
    const bodies = await (this.windows?.bodies(loaded, refs, wasMissedInRedis) ??
      this.bodies.bytes(session, refs));
    const hasState = earlier !== undefined && earlier.path.state === head.path.state;
    const answer = answerOf({
      revision: revisionOf(session),
      facts: { ...contextFacts(resolved), tokens },
      state: hasState ? undefined : await this.bodies.stateAt(session, head),
      messages: messages.map(windowMessageOf),
      bodies,
    });

    const repairs = new Repairs();
    // Report the first dropped message that is not filler around a summary. Filler shares the summary's entry id, so
    // naming it would wrongly say that the summary was dropped.
    const firstDropped = dropped.find((placed) => !isBesideSummary(placed)) ?? dropped[0];
    if (firstDropped) repairs.add('trimmed', { entry: firstDropped.entry.id });
    const stored = { session, head, messages, bodies, isWhole: dropped.length === 0 };
    return {
      ...answer,
      keep: since === undefined ? undefined : changes.keep,
      ...(provider &&
        providerFields(provider, await this.providers.render(provider, stored, repairs))),
      repairs: repairs.list(),
    };
  }
}

function answerOf({ revision, facts, state, messages, bodies }: ContextWindow): Answer<'Context'> {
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

function providerFields(
  provider: Provider,
  { system, tools, messages }: Rendered,
): Partial<Answer<'Context'>> {
  return {
    system: system && new RawJson(system),
    tools: tools && new RawJson(tools),
    messages: messages.map(({ text }) => new RawJson(text)),
    entries: messages.map(({ entry }) => entry ?? 'e0'),
    formats: messages.map(() => provider),
  };
}
