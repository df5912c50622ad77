import { CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import type { Answer } from '#api';
import {
  fork,
  required,
  restore,
  switchBranch,
  updateBranch,
  type BranchTarget,
  type BranchUpdate,
  type Fork as ForkRequest,
  type Outcome,
} from '#domain';
import { SessionCommand, SessionHandler } from '../engine/bus.js';
import { written } from '../engine/positions.js';
import { branchView } from './branches.views.js';

export class Fork extends SessionCommand<ForkRequest, Answer<'Branch'>> {}
export class Restore extends SessionCommand<
  { ref: string; target: BranchTarget },
  Answer<'Restored'>
> {}
export class SwitchBranch extends SessionCommand<BranchTarget, Answer<'Branch'>> {}
export class UpdateBranch extends SessionCommand<BranchUpdate, Answer<'Branch'>> {}

function branchAnswer({ last, branch, details }: Outcome): Answer<'Branch'> {
  return {
    revision: last.revision,
    ...branchView(required(branch, 'branch'), required(details, 'details')),
  };
}

@CommandHandler(Fork)
export class ForkHandler extends SessionHandler implements ICommandHandler<Fork> {
  async execute({ key, caller, input }: Fork): Promise<Answer<'Branch'>> {
    const { outcome } = await this.sessions.execute(key, caller, (change) => fork(change, input));
    return branchAnswer(outcome);
  }
}

@CommandHandler(Restore)
export class RestoreHandler extends SessionHandler implements ICommandHandler<Restore> {
  async execute({ key, caller, input }: Restore): Promise<Answer<'Restored'>> {
    const { outcome } = await this.sessions.execute(key, caller, (change) =>
      restore(change, input.ref, input.target),
    );
    return {
      ...written(outcome),
      before: required(outcome.branch?.move.parent, 'earlier move').head.id,
    };
  }
}

@CommandHandler(SwitchBranch)
export class SwitchBranchHandler extends SessionHandler implements ICommandHandler<SwitchBranch> {
  async execute({ key, caller, input }: SwitchBranch): Promise<Answer<'Branch'>> {
    const { outcome } = await this.sessions.execute(key, caller, (change) =>
      switchBranch(change, input),
    );
    return branchAnswer(outcome);
  }
}

@CommandHandler(UpdateBranch)
export class UpdateBranchHandler extends SessionHandler implements ICommandHandler<UpdateBranch> {
  async execute({ key, caller, input }: UpdateBranch): Promise<Answer<'Branch'>> {
    const { outcome } = await this.sessions.execute(key, caller, (change) =>
      updateBranch(change, input),
    );
    return branchAnswer(outcome);
  }
}
