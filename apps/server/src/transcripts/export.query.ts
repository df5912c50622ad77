import { QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import { compactedMessages, compactedThrough, Problem, resolveRef, storedMessages } from '#domain';
import { requestFieldsOf } from '#formats';
import { RawJson } from '#json';
import { SessionHandler, SessionQuery } from '../engine/bus.js';
import { refIn } from '../http/common.dto.js';
import type { ExportQuery } from './transcripts.dto.js';

export class ExportTranscript extends SessionQuery<ExportQuery, object> {}

@QueryHandler(ExportTranscript)
export class ExportTranscriptHandler
  extends SessionHandler
  implements IQueryHandler<ExportTranscript>
{
  async execute({ key, input }: ExportTranscript): Promise<object> {
    const session = await this.sessions.load(key);
    const head = resolveRef(session, refIn(input)).entry;
    // A list of messages cannot say what was compacted, so all of them would bring the old history back.
    const stored = input.full
      ? storedMessages(head, {})
      : [...compactedMessages(head), ...storedMessages(head, { after: compactedThrough(head) })];
    const other = stored.find(({ message }) => message.format !== (input.format ?? message.format));
    if (other) {
      throw new Problem(
        'invalid_request',
        `${other.entry.id} is ${other.message.format}, and this version does not convert between formats. Leave out "format" to get the messages as they are.`,
      );
    }

    const bodies = await this.sessions.bodies(
      session,
      stored.map(({ message }) => message.body),
    );
    const messages = bodies.map((body) => new RawJson(body));
    const shape = input.as ?? (head.path.state?.imported ? 'request' : 'messages');
    if (shape === 'messages') return messages;
    return { ...requestFieldsOf(await this.sessions.stateAt(session, head)), messages };
  }
}
