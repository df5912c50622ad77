import { CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import type { Answer, BranchTargetDto, UpdateBranchDto } from '#contract';
import { branchOfCommand, switchBranch, underPolicy, updateBranch, type Decision } from '#domain';
import { SessionWriter } from '#session-store';
import { SessionCommand } from '../../platform/cqrs/bus.js';
import { cancelledEffectsIn } from '../common/positions.js';
import { branchAnswer } from './branches.views.js';

export class SwitchBranch extends SessionCommand<BranchTargetDto, Answer<'Branch'>> {}

@CommandHandler(SwitchBranch)
export class SwitchBranchHandler implements ICommandHandler<SwitchBranch> {
  constructor(private readonly writer: SessionWriter) {}

  execute({ input }: SwitchBranch): Promise<Answer<'Branch'>> {
    const decision: Decision = (change) => switchBranch(change, input.request);
    return this.writer.execute(input, decision, (result) =>
      branchAnswer(result.session, branchOfCommand(result)),
    );
  }
}

export class UpdateBranch extends SessionCommand<
  UpdateBranchDto & { name: string },
  Answer<'BranchUpdated'>
> {}

@CommandHandler(UpdateBranch)
export class UpdateBranchHandler implements ICommandHandler<UpdateBranch> {
  constructor(private readonly writer: SessionWriter) {}

  execute({ input }: UpdateBranch): Promise<Answer<'BranchUpdated'>> {
    const update = { ...input.request, branch: input.request.name };
    const decision: Decision = (change) => updateBranch(change, update);
    const fenced = update.archived ? underPolicy(update, decision) : decision;
    return this.writer.execute(input, fenced, (result) => ({
      ...branchAnswer(result.session, branchOfCommand(result)),
      cancelledEffects: cancelledEffectsIn(result),
    }));
  }
}
