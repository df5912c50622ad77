import { Body, Controller, Param, Query, Req } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import type { Answer } from '#contract';
import type { Body as StoredBody, BranchTarget, Caller } from '#domain';
import type { SessionReach } from '#session-store';
import {
  hasScope,
  READ_BRANCH,
  WRITE_BRANCH,
  type Needs,
} from '../../platform/access/authorization.js';
import { Reached } from '../../platform/access/reach.js';
import { limitedBody } from '../../platform/storage/bodies.js';
import { BusController } from '../../platform/cqrs/bus.js';
import { WhoAsks } from '../../platform/http/caller.js';
import { textSent } from '../../platform/http/request-reader.js';
import { Route, SESSION } from '../../platform/http/route.js';
import {
  ApproveEffect,
  CancelEffect,
  ClaimEffect,
  CompleteEffect,
  DenyEffect,
  QueueEffect,
  type Step,
} from './effects.commands.js';
import { ClaimDto, CompleteDto, EffectsQuery, QueueEffectDto, ReasonDto } from './effects.dto.js';
import { GetEffect, ListEffects } from './effects.queries.js';

const APPROVE: Needs = { scopes: ['approve'], confines: true };

function stored<Dto extends object>(body: Dto, field: keyof Dto & string): StoredBody | undefined {
  return body[field] === undefined ? undefined : limitedBody(textSent(body, field), field);
}

function stepOf(request: FastifyRequest, { branch, ifVersion, ifEpoch }: BranchTarget): Step {
  const { id } = request.params as { id: string };
  return { target: { id, branch, ifVersion, ifEpoch }, mayRead: hasScope(request, 'read') };
}

@Controller(`${SESSION}/effects`)
export class EffectsController extends BusController {
  @Route('POST', '', {
    summary: 'Queue something that has consequences outside the transcript',
    needs: WRITE_BRANCH,
    body: QueueEffectDto,
    answer: 'Effect',
  })
  queueEffect(
    @Param('key') key: string,
    @WhoAsks() caller: Caller,
    @Body() body: QueueEffectDto,
  ): Promise<Answer<'Effect'>> {
    const { branch, ifVersion, ifEpoch, kind, needsApproval } = body;
    const effect = {
      branch,
      ifVersion,
      ifEpoch,
      kind,
      needsApproval,
      payload: stored(body, 'payload'),
    };
    return this.commands.execute(new QueueEffect(key, caller, effect));
  }

  @Route('GET', '', {
    summary: 'List effects, oldest first',
    needs: READ_BRANCH,
    query: EffectsQuery,
    answer: 'EffectPage',
  })
  listEffects(
    @Reached() reach: SessionReach,
    @Query() query: EffectsQuery,
  ): Promise<Answer<'EffectPage'>> {
    return this.queries.execute(new ListEffects(reach, query));
  }

  @Route('GET', ':id', { summary: 'One effect', needs: READ_BRANCH, answer: 'Effect' })
  getEffect(@Reached() reach: SessionReach, @Param('id') id: string): Promise<Answer<'Effect'>> {
    return this.queries.execute(new GetEffect(reach, id));
  }

  @Route('POST', ':id/approve', {
    summary: 'Let an effect be claimed',
    needs: APPROVE,
    body: ReasonDto,
    answer: 'Effect',
  })
  approveEffect(
    @Param('key') key: string,
    @WhoAsks() caller: Caller,
    @Body() body: ReasonDto,
    @Req() request: FastifyRequest,
  ): Promise<Answer<'Effect'>> {
    const step = { ...stepOf(request, body), reason: stored(body, 'reason') };
    return this.commands.execute(new ApproveEffect(key, caller, step));
  }

  @Route('POST', ':id/deny', {
    summary: 'Refuse an effect that nobody has claimed',
    needs: APPROVE,
    body: ReasonDto,
    answer: 'Effect',
  })
  denyEffect(
    @Param('key') key: string,
    @WhoAsks() caller: Caller,
    @Body() body: ReasonDto,
    @Req() request: FastifyRequest,
  ): Promise<Answer<'Effect'>> {
    const step = { ...stepOf(request, body), reason: stored(body, 'reason') };
    return this.commands.execute(new DenyEffect(key, caller, step));
  }

  @Route('POST', ':id/claim', {
    summary: 'Become the one worker that carries an effect out',
    needs: WRITE_BRANCH,
    body: ClaimDto,
    answer: 'Effect',
  })
  claimEffect(
    @Param('key') key: string,
    @WhoAsks() caller: Caller,
    @Body() body: ClaimDto,
    @Req() request: FastifyRequest,
  ): Promise<Answer<'Effect'>> {
    const step = { ...stepOf(request, body), leaseSeconds: body.leaseSeconds };
    return this.commands.execute(new ClaimEffect(key, caller, step));
  }

  @Route('POST', ':id/complete', {
    summary: 'Say what came of a claimed effect',
    needs: WRITE_BRANCH,
    body: CompleteDto,
    answer: 'Effect',
  })
  completeEffect(
    @Param('key') key: string,
    @WhoAsks() caller: Caller,
    @Body() body: CompleteDto,
    @Req() request: FastifyRequest,
  ): Promise<Answer<'Effect'>> {
    const step = {
      ...stepOf(request, body),
      failed: body.failed,
      result: stored(body, 'result'),
      mayOverrule: hasScope(request, 'approve'),
    };
    return this.commands.execute(new CompleteEffect(key, caller, step));
  }

  @Route('POST', ':id/cancel', {
    summary: 'Withdraw an effect that is unclaimed, or whose outcome is unknown',
    needs: WRITE_BRANCH,
    body: ReasonDto,
    answer: 'Effect',
  })
  cancelEffect(
    @Param('key') key: string,
    @WhoAsks() caller: Caller,
    @Body() body: ReasonDto,
    @Req() request: FastifyRequest,
  ): Promise<Answer<'Effect'>> {
    const step = {
      ...stepOf(request, body),
      reason: stored(body, 'reason'),
      mayOverrule: hasScope(request, 'approve'),
    };
    return this.commands.execute(new CancelEffect(key, caller, step));
  }
}
