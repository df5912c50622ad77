import { CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import type { Answer, ClaimDto, CompleteDto, QueueEffectDto, ReasonDto } from '#contract';
import {
  approveEffect,
  cancelEffect,
  claimEffect,
  completeEffect,
  denyEffect,
  effectOf,
  effectRefusal,
  effectWithId,
  isSameActor,
  queueEffect,
  required,
  statusAt,
  underPolicy,
  type CommandResult,
  type Decision,
  type EffectId,
} from '#domain';
import { BodyReader, SessionLoader, SessionWriter } from '#session-store';
import { hasScope } from '../../platform/access/authorization.js';
import { bodyOfField, SessionCommand } from '../../platform/cqrs/bus.js';
import { effectViews } from './effects.views.js';

type OfEffect<Request> = Request & { readonly id: EffectId };

/** Builds the response for the side effect that a command changed. Unless `shown`, its payload, result and reasons are null. */
async function answerOf(
  { session, events: [first] }: CommandResult,
  bodies: BodyReader,
  shown: boolean,
): Promise<Answer<'Effect'>> {
  const { revision, time } = required(session.last, 'event');
  const effect = effectWithId(session, required(first && effectOf(first), 'effect'));
  const [view] = await effectViews(bodies, session, [effect], { now: Date.parse(time), shown });
  return { revision, ...required(view, 'effect') };
}

export class QueueEffect extends SessionCommand<QueueEffectDto, Answer<'Effect'>> {}

@CommandHandler(QueueEffect)
export class QueueEffectHandler implements ICommandHandler<QueueEffect> {
  constructor(
    private readonly writer: SessionWriter,
    private readonly bodies: BodyReader,
  ) {}

  async execute({ input }: QueueEffect): Promise<Answer<'Effect'>> {
    const effect = { ...input.request, payload: bodyOfField(input, 'payload') };
    const decision = underPolicy(effect, (change) => queueEffect(change, effect));
    return this.writer.execute(input, decision, (result) => answerOf(result, this.bodies, true));
  }
}

export class ApproveEffect extends SessionCommand<OfEffect<ReasonDto>, Answer<'Effect'>> {}

@CommandHandler(ApproveEffect)
export class ApproveEffectHandler implements ICommandHandler<ApproveEffect> {
  constructor(
    private readonly writer: SessionWriter,
    private readonly bodies: BodyReader,
  ) {}

  async execute({ input }: ApproveEffect): Promise<Answer<'Effect'>> {
    const reason = bodyOfField(input, 'reason');
    const decision: Decision = (change) => approveEffect(change, input.request, reason);
    const shown = hasScope(input, 'read');
    return this.writer.execute(input, decision, (result) => answerOf(result, this.bodies, shown));
  }
}

export class DenyEffect extends SessionCommand<OfEffect<ReasonDto>, Answer<'Effect'>> {}

@CommandHandler(DenyEffect)
export class DenyEffectHandler implements ICommandHandler<DenyEffect> {
  constructor(
    private readonly writer: SessionWriter,
    private readonly bodies: BodyReader,
  ) {}

  async execute({ input }: DenyEffect): Promise<Answer<'Effect'>> {
    const reason = bodyOfField(input, 'reason');
    const decision: Decision = (change) => denyEffect(change, input.request, reason);
    const shown = hasScope(input, 'read');
    return this.writer.execute(input, decision, (result) => answerOf(result, this.bodies, shown));
  }
}

export class ClaimEffect extends SessionCommand<OfEffect<ClaimDto>, Answer<'Effect'>> {}

@CommandHandler(ClaimEffect)
export class ClaimEffectHandler implements ICommandHandler<ClaimEffect> {
  constructor(
    private readonly writer: SessionWriter,
    private readonly bodies: BodyReader,
    private readonly loader: SessionLoader,
  ) {}

  execute({ input }: ClaimEffect): Promise<Answer<'Effect'>> {
    const { key, caller, request } = input;
    const leaseMs = request.leaseSeconds && Math.round(request.leaseSeconds * 1000);
    const decision: Decision = (change) => claimEffect(change, request, leaseMs);
    return this.writer.execute(input, decision, async (result) => {
      // The worker that won the claim gets the payload, even if its token lacks the scope `read`.
      if (isSameActor(required(result.events[0], 'event').actor, caller.actor))
        return answerOf(result, this.bodies, true);
      // Another worker claimed it with the same idempotency key, which happens if keys derive from the side effect's id.
      const session = await this.loader.peek(key);
      const effect = effectWithId(session, request.id);
      throw effectRefusal(effect, 'claimed', statusAt(session, effect, Date.now()));
    });
  }
}

export class CompleteEffect extends SessionCommand<OfEffect<CompleteDto>, Answer<'Effect'>> {}

@CommandHandler(CompleteEffect)
export class CompleteEffectHandler implements ICommandHandler<CompleteEffect> {
  constructor(
    private readonly writer: SessionWriter,
    private readonly bodies: BodyReader,
  ) {}

  async execute({ input }: CompleteEffect): Promise<Answer<'Effect'>> {
    const mayOverrule = hasScope(input, 'approve');
    const report = { ...input.request, result: bodyOfField(input, 'result'), mayOverrule };
    const decision: Decision = (change) => completeEffect(change, input.request, report);
    const shown = hasScope(input, 'read');
    return this.writer.execute(input, decision, (result) => answerOf(result, this.bodies, shown));
  }
}

export class CancelEffect extends SessionCommand<OfEffect<ReasonDto>, Answer<'Effect'>> {}

@CommandHandler(CancelEffect)
export class CancelEffectHandler implements ICommandHandler<CancelEffect> {
  constructor(
    private readonly writer: SessionWriter,
    private readonly bodies: BodyReader,
  ) {}

  async execute({ input }: CancelEffect): Promise<Answer<'Effect'>> {
    const how = { reason: bodyOfField(input, 'reason'), mayOverrule: hasScope(input, 'approve') };
    const decision: Decision = (change) => cancelEffect(change, input.request, how);
    const shown = hasScope(input, 'read');
    return this.writer.execute(input, decision, (result) => answerOf(result, this.bodies, shown));
  }
}
