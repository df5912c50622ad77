import { QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { Answer } from '#api';
import { contextWindow, listOpenCalls, resolveRef, storedMessages } from '#domain';
import { RawJson } from '#json';
import { LoadedBodies } from '../engine/bodies.js';
import { SessionHandler, SessionQuery } from '../engine/bus.js';
import { readAt } from '../engine/positions.js';
import { refIn } from '../http/common.dto.js';
import type { ContextQuery, MessagesQuery } from './messages.dto.js';

export class GetContext extends SessionQuery<ContextQuery, Answer<'Context'>> {}
export class GetMessages extends SessionQuery<MessagesQuery, Answer<'Messages'>> {}

@QueryHandler(GetContext)
export class GetContextHandler extends SessionHandler implements IQueryHandler<GetContext> {
  async execute({ key, input }: GetContext): Promise<Answer<'Context'>> {
    const session = await this.sessions.load(key);
    const resolved = resolveRef(session, refIn(input));
    const { keep, messages, stateChanged } = contextWindow(resolved, input.since);
    const bodies = await this.sessions.bodies(
      session,
      messages.map(({ message }) => message.body),
    );
    const { tokens, openCalls } = resolved.entry.path;
    return {
      ...readAt(session, resolved),
      state: stateChanged
        ? new RawJson(await this.sessions.stateAt(session, resolved.entry))
        : undefined,
      tokens,
      openToolCalls: listOpenCalls(openCalls),
      keep: input.since === undefined ? undefined : keep,
      messages: bodies.map((body) => new RawJson(body)),
      entries: messages.map(({ entry }) => entry.id),
      formats: messages.map(({ message }) => message.format),
      repairs: [],
    };
  }
}

@QueryHandler(GetMessages)
export class GetMessagesHandler extends SessionHandler implements IQueryHandler<GetMessages> {
  async execute({ key, input }: GetMessages): Promise<Answer<'Messages'>> {
    const session = await this.sessions.load(key);
    const resolved = resolveRef(session, refIn(input));
    const after =
      input.after === undefined
        ? undefined
        : resolveRef(session, input.after, resolved.at?.branch).entry;
    const placed = storedMessages(resolved.entry, { after, last: input.last });
    const messages = placed.map(({ message }) => message);
    const bodies = await LoadedBodies.of(
      this.sessions,
      session,
      messages.flatMap(({ body, meta }) => [body, meta]),
    );
    return {
      ...readAt(session, resolved),
      messages: messages.map(({ body }) => bodies.exact(body)),
      entries: placed.map(({ entry }) => entry.id),
      formats: messages.map(({ format }) => format),
      meta: messages.map(({ meta }) => bodies.exact(meta)),
    };
  }
}
