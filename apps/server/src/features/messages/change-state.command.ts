import { CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import type { Answer, StateDto } from '#contract';
import {
  branchOfCommand,
  changeState,
  required,
  underPolicy,
  type Decision,
  type NewState,
} from '#domain';
import { RawJson } from '#json';
import { BodyReader, SessionWriter } from '#session-store';
import { hasScope } from '../../platform/access/authorization.js';
import { jsonOf, SessionCommand } from '../../platform/cqrs/bus.js';
import { newState } from '../common/new-messages.js';
import { policyWorkIn, written } from '../common/positions.js';
import { StateSizeCheck } from './state-size-check.js';

export class ChangeState extends SessionCommand<
  StateDto & Pick<NewState, 'mode'>,
  Answer<'StateWritten'>
> {}

@CommandHandler(ChangeState)
export class ChangeStateHandler implements ICommandHandler<ChangeState> {
  constructor(
    private readonly writer: SessionWriter,
    private readonly bodies: BodyReader,
  ) {}

  async execute({ input }: ChangeState): Promise<Answer<'StateWritten'>> {
    const { request } = input;
    const state = newState(request.mode, jsonOf(input, 'state') ?? '{}');
    const size = new StateSizeCheck(this.bodies, state);
    const decision = underPolicy(request, (change) => {
      const changed = changeState(change, request, state);
      size.check(change.session, request);
      return changed;
    });
    return size.measuringAsNeeded(() => this.write(input, decision));
  }

  private write(input: ChangeState['input'], decision: Decision): Promise<Answer<'StateWritten'>> {
    return this.writer.execute(input, decision, async (result) => {
      const { head } = branchOfCommand(result).move;
      // A patched state includes what others wrote, so it is returned only to a caller with the scope `read`.
      const isShown = input.request.mode === 'replace' || hasScope(input, 'read');
      return {
        ...written(result),
        parent: required(head.parent, 'parent').id,
        state: isShown ? new RawJson(await this.bodies.stateAt(result.session, head)) : null,
        ...policyWorkIn(result),
      };
    });
  }
}
