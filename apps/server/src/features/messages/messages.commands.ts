import { CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import type { Answer } from '#contract';
import {
  appendMessages,
  changeState,
  DEFAULT_FORMAT,
  required,
  type BranchTarget,
  type NewState,
} from '#domain';
import { hasSignedReasoning } from '#formats';
import { RawJson } from '#json';
import { ConfiguredHandler, SessionCommand } from '../../platform/cqrs/bus.js';
import { anyRewindIn, upkeepIn, written } from '../branches/positions.js';
import { withEarlierBodies } from './earlier-bodies.js';
import type { AppendDto } from './messages.dto.js';
import { appendOf, formatOfAppend, oncePerFormat } from './new-messages.js';

export class AppendMessage extends SessionCommand<AppendDto, Answer<'Appended'>> {}
export class ChangeState extends SessionCommand<
  { target: BranchTarget; state: NewState },
  Answer<'StateWritten'>
> {}

@CommandHandler(AppendMessage)
export class AppendMessageHandler
  extends ConfiguredHandler
  implements ICommandHandler<AppendMessage>
{
  async execute(command: AppendMessage): Promise<Answer<'Appended'>> {
    const { input } = command;
    const trimmed = input.messages.some(hasSignedReasoning) && (await this.wasReadTrimmed(command));
    const append = oncePerFormat((usual) => ({
      ...appendOf(input, formatOfAppend(input, usual)),
      trimmed: trimmed || undefined,
    }));
    const { outcome } = await withEarlierBodies(
      this.sessions,
      (change) => appendMessages(change, append(change.session.details?.format ?? DEFAULT_FORMAT)),
      (decision) => this.changeBranch(command, input, decision),
    );
    const { parent, entries, skipped } = required(outcome.appended, 'append');
    const { head, stamp } = required(outcome.branch, 'branch').move;
    const { tokens } = head.path;
    const appended = {
      versionTime: stamp.time,
      parent,
      entries,
      skipped,
      tokens,
      landed: outcome.landed,
    };
    return Object.assign(written(outcome), appended, anyRewindIn(outcome), upkeepIn(outcome));
  }

  private async wasReadTrimmed({ key, caller, input }: AppendMessage): Promise<boolean> {
    const session = await this.sessions.peek(key);
    const name = input.branch ?? caller.confinedTo ?? session.details?.activeBranch;
    const head = name === undefined ? undefined : session.branches.get(name)?.move.head;
    return head !== undefined && this.sessions.trimmedReads.wasTrimmed(session, head);
  }
}

@CommandHandler(ChangeState)
export class ChangeStateHandler extends ConfiguredHandler implements ICommandHandler<ChangeState> {
  async execute(command: ChangeState): Promise<Answer<'StateWritten'>> {
    const { input } = command;
    const { outcome, session } = await this.changeBranch(command, input.target, (change) =>
      changeState(change, input.target, input.state),
    );
    const { head } = required(outcome.branch, 'branch').move;
    const state = new RawJson(await this.sessions.stateAt(session, head));
    return {
      ...written(outcome),
      parent: required(head.parent, 'parent').id,
      state,
      ...upkeepIn(outcome),
    };
  }
}
