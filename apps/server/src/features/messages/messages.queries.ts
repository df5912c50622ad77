import { QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { Answer } from '#contract';
import { resolveRef, storedMessages } from '#domain';
import { LoadedBodies } from '../../platform/storage/bodies.js';
import { SessionHandler, SessionQuery } from '../../platform/cqrs/bus.js';
import { readAt } from '../branches/positions.js';
import { refIn } from '../../platform/http/common.dto.js';
import type { MessagesQuery } from './messages.dto.js';

export class GetMessages extends SessionQuery<MessagesQuery, Answer<'Messages'>> {}

@QueryHandler(GetMessages)
export class GetMessagesHandler extends SessionHandler implements IQueryHandler<GetMessages> {
  async execute({ reach, input }: GetMessages): Promise<Answer<'Messages'>> {
    const session = await this.sessions.within(reach);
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
