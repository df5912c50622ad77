import { CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { deleteSession, putSession, type Decision } from '#domain';
import { SessionWriter } from '#session-store';
import { SessionCommand } from '../../platform/cqrs/bus.js';

/**
 * Makes the chunks of a first write that was cut short removable, by creating its session and deleting it in one
 * append. `incarnation` is the one that the chunks were stored for. If the writer is in fact still at work,
 * only one of the two appends succeeds. A writer that loses stores its chunks again, for the next incarnation.
 */
export class DiscardWrite extends SessionCommand<{ incarnation: number }, void> {}

@CommandHandler(DiscardWrite)
export class DiscardWriteHandler implements ICommandHandler<DiscardWrite> {
  constructor(private readonly writer: SessionWriter) {}

  execute({ input }: DiscardWrite): Promise<void> {
    const decision: Decision = (change) => {
      const { details, deletions } = change.session;
      const isUnwritten = !details && deletions.length === input.request.incarnation;
      return isUnwritten ? deleteSession(putSession(change, {})) : change;
    };
    return this.writer.execute(input, decision, () => undefined);
  }
}
