import { CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import type { Answer } from '#contract';
import {
  branchNamed,
  epochMove,
  fork,
  moveAt,
  required,
  restore,
  stepToUndo,
  switchBranch,
  undo,
  updateBranch,
  type BranchTarget,
  type BranchUpdate,
  type Change,
  type Outcome,
} from '#domain';
import type { Executed, SessionRepository } from '#session-store';
import { ConfiguredHandler, SessionCommand, SessionHandler } from '../../platform/cqrs/bus.js';
import { rewindIn, written } from './positions.js';
import type { ArrivalDto, ForkDto } from './branches.dto.js';
import { branchView, moveView } from './branches.views.js';
import { arrivalOf, revivedBetween } from './grants.js';

export class Fork extends SessionCommand<ForkDto, Answer<'Forked'>> {}
export class Restore extends SessionCommand<ArrivalDto & { ref: string }, Answer<'Restored'>> {}
export class Undo extends SessionCommand<ArrivalDto, Answer<'Undone'>> {}
export class SwitchBranch extends SessionCommand<BranchTarget, Answer<'Branch'>> {}
export class UpdateBranch extends SessionCommand<BranchUpdate, Answer<'BranchUpdated'>> {}

function branchAnswer({ last, branch, details }: Outcome): Answer<'Branch'> {
  return {
    revision: last.revision,
    ...branchView(required(branch, 'branch'), required(details, 'details')),
  };
}

@CommandHandler(Fork)
export class ForkHandler extends SessionHandler implements ICommandHandler<Fork> {
  async execute({ key, caller, input }: Fork): Promise<Answer<'Forked'>> {
    const { outcome, session } = await this.sessions.execute(key, caller, (change) =>
      fork(change, arrivalOf(input)),
    );
    const forked = required(outcome.branch, 'branch');
    const origin = forked.source ?? epochMove(forked).head.branch;
    const then = required(moveAt(branchNamed(session, origin), forked.created.revision), 'move');
    return {
      ...branchAnswer(outcome),
      revivedGrants: await revivedBetween(this.sessions, session, then.head, forked.move.head),
    };
  }
}

async function restoredAnswer(
  sessions: SessionRepository,
  { outcome, session }: Executed,
): Promise<Answer<'Restored'>> {
  const branch = required(outcome.branch, 'branch');
  const before = required(epochMove(branch).parent, 'earlier move').head;
  return {
    ...written(outcome),
    before: before.id,
    ...rewindIn(outcome),
    revivedGrants: await revivedBetween(sessions, session, before, branch.move.head),
  };
}

@CommandHandler(Restore)
export class RestoreHandler extends ConfiguredHandler implements ICommandHandler<Restore> {
  async execute(command: Restore): Promise<Answer<'Restored'>> {
    const { input } = command;
    const executed = await this.changeBranch(command, input, (change) =>
      restore(change, input.ref, arrivalOf(input)),
    );
    return restoredAnswer(this.sessions, executed);
  }
}

@CommandHandler(Undo)
export class UndoHandler extends ConfiguredHandler implements ICommandHandler<Undo> {
  async execute(command: Undo): Promise<Answer<'Undone'>> {
    const { input } = command;
    const executed = await this.changeBranch(command, input, (change) =>
      undo(change, arrivalOf(input)),
    );
    const { parent } = epochMove(required(executed.outcome.branch, 'branch'));
    const { move } = required(parent && stepToUndo(parent), 'undone move');
    return { ...(await restoredAnswer(this.sessions, executed)), undone: moveView(move) };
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
export class UpdateBranchHandler
  extends ConfiguredHandler
  implements ICommandHandler<UpdateBranch>
{
  async execute(command: UpdateBranch): Promise<Answer<'BranchUpdated'>> {
    const { key, caller, input } = command;
    const update = (change: Change): Change => updateBranch(change, input);
    const { outcome } = await (input.archived
      ? this.changeBranch(command, input, update)
      : this.sessions.execute(key, caller, update));
    return { ...branchAnswer(outcome), cancelledEffects: outcome.cancelledEffects };
  }
}
