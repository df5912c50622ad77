import { QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { Answer } from '#api';
import { checkSessionKey, contextWindow, listOpenCalls, resolveRef } from '#domain';
import { RawJson } from '#json';
import type { BranchContext } from '#views';
import { SessionQuery } from '../engine/bus.js';
import { Engine } from '../engine/engine.js';
import { readAt } from '../engine/positions.js';
import { refIn } from '../http/common.dto.js';
import type { ContextQuery } from './messages.dto.js';

export class GetContext extends SessionQuery<ContextQuery, Answer<'Context'>> {}

type Context = Answer<'Context'>;

function messageFields(
  messages: readonly { entry: string; format: string }[],
  bodies: readonly Uint8Array[],
): Pick<Context, 'messages' | 'entries' | 'formats' | 'repairs'> {
  return {
    messages: bodies.map((body) => new RawJson(body)),
    entries: messages.map(({ entry }) => entry),
    formats: messages.map(({ format }) => format),
    repairs: [],
  };
}

function fromWindow(window: BranchContext): Context {
  const { revision, position, state, tokens, openToolCalls, messages, bodies } = window;
  return {
    revision,
    ...position,
    state: new RawJson(state),
    tokens,
    openToolCalls,
    ...messageFields(messages, bodies),
  };
}

@QueryHandler(GetContext)
export class GetContextHandler implements IQueryHandler<GetContext> {
  constructor(private readonly engine: Engine) {}

  async execute({ key, input }: GetContext): Promise<Context> {
    checkSessionKey(key);
    const { sessions, windows } = this.engine;
    const [ref, { since }] = [refIn(input), input];
    const triesWindow = since === undefined && !sessions.isLoaded(key);
    const window = triesWindow ? await windows?.context(key, ref) : undefined;
    if (window) return fromWindow(window);

    const head = await sessions.head(key);
    const { session } = head;
    const resolved = resolveRef(session, ref);
    const { keep, messages, stateChanged } = contextWindow(resolved, since);
    const refs = messages.map(({ message }) => message.body);
    const bodies = await (windows?.bodies(head, refs, triesWindow) ??
      sessions.bodies(session, refs));
    const { tokens, openCalls } = resolved.entry.path;
    return {
      ...readAt(session, resolved),
      state: stateChanged
        ? new RawJson(await sessions.stateAt(session, resolved.entry))
        : undefined,
      tokens,
      openToolCalls: listOpenCalls(openCalls),
      keep: since === undefined ? undefined : keep,
      ...messageFields(
        messages.map(({ entry, message }) => ({ entry: entry.id, format: message.format })),
        bodies,
      ),
    };
  }
}
