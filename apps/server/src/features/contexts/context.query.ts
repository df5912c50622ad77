import { QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { Answer } from '#contract';
import {
  checkSessionKey,
  confine,
  contextWindow,
  isBesideSummary,
  listOpenCalls,
  Problem,
  resolveRef,
  trim,
} from '#domain';
import { Repairs, type Provider, type Rendered } from '#formats';
import { RawJson } from '#json';
import type { BranchContext } from '#projections';
import { SessionQuery } from '../../platform/cqrs/bus.js';
import { Engine } from '../../platform/storage/engine.js';
import { readAt } from '../branches/positions.js';
import { refIn } from '../../platform/http/common.dto.js';
import type { ContextQuery } from '../messages/messages.dto.js';
import { contextFor } from './provider-context.js';

export class GetContext extends SessionQuery<ContextQuery, Answer<'Context'>> {}

type Context = Answer<'Context'>;

function messageFields(
  messages: readonly { entry: string; format: string }[],
  bodies: readonly Uint8Array[],
): Pick<Context, 'messages' | 'entries' | 'formats'> {
  return {
    messages: bodies.map((body) => new RawJson(body)),
    entries: messages.map(({ entry }) => entry),
    formats: messages.map(({ format }) => format),
  };
}

function providerFields(
  provider: Provider,
  { system, tools, messages }: Rendered,
): Pick<Context, 'system' | 'tools' | 'messages' | 'entries' | 'formats'> {
  return {
    system: system && new RawJson(system),
    tools: tools && new RawJson(tools),
    messages: messages.map(({ text }) => new RawJson(text)),
    entries: messages.map(({ entry }) => entry ?? 'e0'),
    formats: messages.map(() => provider),
  };
}

function fromWindow(window: BranchContext): Context {
  const { revision, position, versionTime, state, tokens, openToolCalls, messages, bodies } =
    window;
  return {
    revision,
    ...position,
    versionTime,
    state: new RawJson(state),
    tokens,
    openToolCalls,
    ...messageFields(messages, bodies),
    repairs: [],
  };
}

@QueryHandler(GetContext)
export class GetContextHandler implements IQueryHandler<GetContext> {
  constructor(private readonly engine: Engine) {}

  async execute({ reach: { key, confinedTo }, input }: GetContext): Promise<Context> {
    checkSessionKey(key);
    const { sessions, windows } = this.engine;
    const [ref, { since, sinceTime, for: provider, maxTokens }] = [refIn(input), input];
    const isCopy = provider !== undefined || maxTokens !== undefined;
    if (isCopy && since !== undefined) {
      throw new Problem(
        'invalid_request',
        '"since" follows the stored messages, so it does not go with "for" or "maxTokens". Leave out one of them.',
      );
    }
    const triesWindow =
      !isCopy &&
      since === undefined &&
      !sessions.isLoaded(key) &&
      (confinedTo === undefined || (ref ?? confinedTo) === confinedTo);
    const window = triesWindow ? await windows?.context(key, ref ?? confinedTo) : undefined;
    if (window) return fromWindow(window);

    const head = await sessions.head(key);
    const session = confine(head.session, confinedTo);
    const resolved = resolveRef(session, ref);
    const { entry } = resolved;
    const { keep, messages: all, stateChanged } = contextWindow(resolved, since, sinceTime);
    const { kept: messages, dropped, tokens } = trim(entry, all, maxTokens ?? Infinity);
    const refs = messages.map(({ message }) => message.body);
    const bodies = await (windows?.bodies(head, refs, triesWindow) ??
      sessions.bodies(session, refs));

    const repairs = new Repairs();
    // A line beside a summary has the summary's entry, so naming it would say that the summary is gone.
    const firstDropped = dropped.find((placed) => !isBesideSummary(placed)) ?? dropped[0];
    if (firstDropped) repairs.add('trimmed', { entry: firstDropped.entry.id });
    const stored = { session, head: entry, messages, bodies, isWhole: dropped.length === 0 };
    const fields = provider
      ? providerFields(provider, await contextFor(provider, sessions, stored, repairs))
      : messageFields(
          messages.map((one) => ({ entry: one.entry.id, format: one.message.format })),
          bodies,
        );
    return {
      ...readAt(session, resolved),
      versionTime: resolved.at?.move.stamp.time,
      state: stateChanged ? new RawJson(await sessions.stateAt(session, entry)) : undefined,
      tokens,
      openToolCalls: listOpenCalls(entry.path.openCalls),
      keep: since === undefined ? undefined : keep,
      ...fields,
      repairs: repairs.list(),
    };
  }
}
