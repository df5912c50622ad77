import { QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import { refIn, type Answer, type MessagesQuery } from '#contract';
import {
  resolveRef,
  sharedWalk,
  storedAfter,
  storedSlices,
  type BodyRef,
  type Message,
} from '#domain';
import type { List, Streamed } from '#json';
import { batchesIn, BodyReader, SessionLoader } from '#session-store';
import { SessionQuery } from '../../platform/cqrs/bus.js';
import { listOf } from '../../platform/http/lists.js';
import { readAt } from '../common/positions.js';

export class GetMessages extends SessionQuery<MessagesQuery, Streamed<Answer<'Messages'>>> {}

@QueryHandler(GetMessages)
export class GetMessagesHandler implements IQueryHandler<GetMessages> {
  constructor(
    private readonly loader: SessionLoader,
    private readonly bodies: BodyReader,
  ) {}

  async execute({ input }: GetMessages): Promise<Streamed<Answer<'Messages'>>> {
    const { after: afterRef, last = Infinity } = input.request;
    const session = await this.loader.load(input);
    const resolved = resolveRef(session, refIn(input.request));
    const after =
      afterRef === undefined ? undefined : resolveRef(session, afterRef, resolved.at?.branch).entry;
    const count = Math.min(last, storedAfter(after, resolved.entry));
    const placed = sharedWalk(() => storedSlices(resolved.entry, count));
    const textsOf = (refOf: (message: Message) => BodyRef | undefined): Promise<List<unknown>> =>
      listOf(
        batchesIn(placed(), ({ message }) => [refOf(message)]),
        async (batch) => {
          const refs = batch.map(({ message }) => refOf(message));
          const bodies = await this.bodies.load(session, refs);
          return refs.map((ref) => bodies.exact(ref));
        },
      );
    return {
      ...readAt(session, resolved),
      messages: await textsOf(({ body }) => body),
      entries: await listOf(placed(), (slice) => slice.map(({ entry }) => entry.id)),
      formats: await listOf(placed(), (slice) => slice.map(({ message }) => message.format)),
      meta: await textsOf(({ meta }) => meta),
    };
  }
}
