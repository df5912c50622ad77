import { CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import type { Answer } from '#contract';
import {
  approveEffect,
  cancelEffect,
  claimEffect,
  completeEffect,
  denyEffect,
  effectRefusal,
  effectWithId,
  queueEffect,
  required,
  type Body,
  type EffectReport,
  type EffectTarget,
  type NewEffect,
} from '#domain';
import type { Executed } from '#session-store';
import { ConfiguredHandler, SessionCommand } from '../../platform/cqrs/bus.js';
import { effectViews } from './effects.views.js';

type Effect = Answer<'Effect'>;

export interface Step {
  readonly target: EffectTarget;
  /** The answer may hold what others have written into the effect. */
  readonly mayRead: boolean;
}

type Reasoned = Step & { readonly reason?: Body };

export class QueueEffect extends SessionCommand<NewEffect, Effect> {}
export class ApproveEffect extends SessionCommand<Reasoned, Effect> {}
export class DenyEffect extends SessionCommand<Reasoned, Effect> {}
export class ClaimEffect extends SessionCommand<Step & { leaseSeconds?: number }, Effect> {}
export class CompleteEffect extends SessionCommand<Step & EffectReport, Effect> {}
export class CancelEffect extends SessionCommand<Reasoned & { mayOverrule: boolean }, Effect> {}

abstract class EffectHandler extends ConfiguredHandler {
  /** As the command left it, which is what a retry has to be told too. */
  protected async answer({ session, outcome }: Executed, shown: boolean): Promise<Effect> {
    const { revision, time } = outcome.last;
    const effects = [required(outcome.effect, 'effect')];
    const [view] = await effectViews(this.sessions, session, effects, {
      now: Date.parse(time),
      shown,
    });
    return { revision, ...required(view, 'effect') };
  }
}

@CommandHandler(QueueEffect)
export class QueueEffectHandler extends EffectHandler implements ICommandHandler<QueueEffect> {
  async execute(command: QueueEffect): Promise<Effect> {
    const { input } = command;
    const queued = await this.changeBranch(command, input, (change) => queueEffect(change, input));
    return this.answer(queued, true);
  }
}

@CommandHandler(ApproveEffect)
export class ApproveEffectHandler extends EffectHandler implements ICommandHandler<ApproveEffect> {
  async execute(command: ApproveEffect): Promise<Effect> {
    const { target, reason, mayRead } = command.input;
    const approved = await this.sessions.execute(command.key, command.caller, (change) =>
      approveEffect(change, target, reason),
    );
    return this.answer(approved, mayRead);
  }
}

@CommandHandler(DenyEffect)
export class DenyEffectHandler extends EffectHandler implements ICommandHandler<DenyEffect> {
  async execute(command: DenyEffect): Promise<Effect> {
    const { target, reason, mayRead } = command.input;
    const denied = await this.sessions.execute(command.key, command.caller, (change) =>
      denyEffect(change, target, reason),
    );
    return this.answer(denied, mayRead);
  }
}

@CommandHandler(ClaimEffect)
export class ClaimEffectHandler extends EffectHandler implements ICommandHandler<ClaimEffect> {
  async execute(command: ClaimEffect): Promise<Effect> {
    const { target, leaseSeconds } = command.input;
    const leaseMs =
      leaseSeconds === undefined ? this.settings.leaseMs : Math.round(leaseSeconds * 1000);
    const claimed = await this.sessions.execute(command.key, command.caller, (change) =>
      claimEffect(change, target, leaseMs),
    );
    // Workers that make their idempotency keys from the effect's id would all be told that they had won.
    if (claimed.outcome.last.actor.id !== command.caller.actor.id)
      throw effectRefusal(effectWithId(claimed.session, target.id), 'claimed', Date.now());
    // Its winner needs the payload, whatever else it may read.
    return this.answer(claimed, true);
  }
}

@CommandHandler(CompleteEffect)
export class CompleteEffectHandler
  extends EffectHandler
  implements ICommandHandler<CompleteEffect>
{
  async execute(command: CompleteEffect): Promise<Effect> {
    const { input } = command;
    const completed = await this.sessions.execute(command.key, command.caller, (change) =>
      completeEffect(change, input.target, input),
    );
    return this.answer(completed, input.mayRead);
  }
}

@CommandHandler(CancelEffect)
export class CancelEffectHandler extends EffectHandler implements ICommandHandler<CancelEffect> {
  async execute(command: CancelEffect): Promise<Effect> {
    const { input } = command;
    const cancelled = await this.sessions.execute(command.key, command.caller, (change) =>
      cancelEffect(change, input.target, input),
    );
    return this.answer(cancelled, input.mayRead);
  }
}
