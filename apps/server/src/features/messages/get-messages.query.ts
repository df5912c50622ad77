import { QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import { refIn, type Answer, type MessagesQuery } from '#contract';
import { resolveRef, storedMessages } from '#domain';
import { BodyReader, SessionLoader } from '#session-store';
import { SessionQuery } from '../../platform/cqrs/bus.js';
import { readAt } from '../common/positions.js';

export class GetMessages extends SessionQuery<MessagesQuery, Answer<'Messages'>> {}

@QueryHandler(GetMessages)
export class GetMessagesHandler implements IQueryHandler<GetMessages> {
  constructor(
    private readonly loader: SessionLoader,
    private readonly bodies: BodyReader,
  ) {}

  async execute({ input }: GetMessages): Promise<Answer<'Messages'>> {
    const { after: afterRef, last } = input.request;
    const session = await this.loader.load(input);
    const resolved = resolveRef(session, refIn(input.request));
    const after =
      afterRef === undefined ? undefined : resolveRef(session, afterRef, resolved.at?.branch).entry;
    const placed = storedMessages(resolved.entry, { after, last });
    const messages = placed.map(({ message }) => message);
    const refs = messages.flatMap(({ body, meta }) => [body, meta]);
    const bodies = await this.bodies.load(session, refs);
    return {
      ...readAt(session, resolved),
      messages: messages.map(({ body }) => bodies.exact(body)),
      entries: placed.map(({ entry }) => entry.id),
      formats: messages.map(({ format }) => format),
      meta: messages.map(({ meta }) => bodies.exact(meta)),
    };
  }
}
