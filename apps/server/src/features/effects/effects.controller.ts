import { Controller } from '@nestjs/common';
import {
  ClaimDto,
  CompleteDto,
  EffectsQuery,
  QueueEffectDto,
  ReasonDto,
  type Answer,
} from '#contract';
import type { Streamed } from '#json';
import { READ_BRANCH, WRITE_BRANCH, type Needs } from '../../platform/access/authorization.js';
import { BusController } from '../../platform/cqrs/bus.js';
import { Input, Route, SESSION } from '../../platform/http/route.js';
import {
  ApproveEffect,
  CancelEffect,
  ClaimEffect,
  CompleteEffect,
  DenyEffect,
  QueueEffect,
} from './effects.commands.js';
import { GetEffect, ListEffects } from './effects.queries.js';

const APPROVE: Needs = { scopes: ['approve'], isBranchAware: true };

@Controller(`${SESSION}/effects`)
export class EffectsController extends BusController {
  @Route('POST', '', {
    summary: 'Queue something that has consequences outside the transcript',
    needs: WRITE_BRANCH,
    body: QueueEffectDto,
    answer: 'Effect',
  })
  queueEffect(@Input() input: QueueEffect['input']): Promise<Answer<'Effect'>> {
    return this.commands.execute(new QueueEffect(input));
  }

  @Route('GET', '', {
    summary: 'List effects, oldest first',
    needs: READ_BRANCH,
    query: EffectsQuery,
    answer: 'EffectPage',
  })
  listEffects(@Input() input: ListEffects['input']): Promise<Streamed<Answer<'EffectPage'>>> {
    return this.queries.execute(new ListEffects(input));
  }

  @Route('GET', ':id', { summary: 'One effect', needs: READ_BRANCH, answer: 'Effect' })
  getEffect(@Input() input: GetEffect['input']): Promise<Answer<'Effect'>> {
    return this.queries.execute(new GetEffect(input));
  }

  @Route('POST', ':id/approve', {
    summary: 'Let an effect be claimed',
    needs: APPROVE,
    body: ReasonDto,
    answer: 'Effect',
  })
  approveEffect(@Input() input: ApproveEffect['input']): Promise<Answer<'Effect'>> {
    return this.commands.execute(new ApproveEffect(input));
  }

  @Route('POST', ':id/deny', {
    summary: 'Refuse an effect that nobody has claimed',
    needs: APPROVE,
    body: ReasonDto,
    answer: 'Effect',
  })
  denyEffect(@Input() input: DenyEffect['input']): Promise<Answer<'Effect'>> {
    return this.commands.execute(new DenyEffect(input));
  }

  @Route('POST', ':id/claim', {
    summary: 'Become the one worker that carries an effect out',
    needs: WRITE_BRANCH,
    body: ClaimDto,
    answer: 'Effect',
  })
  claimEffect(@Input() input: ClaimEffect['input']): Promise<Answer<'Effect'>> {
    return this.commands.execute(new ClaimEffect(input));
  }

  @Route('POST', ':id/complete', {
    summary: 'Say what came of a claimed effect',
    needs: WRITE_BRANCH,
    body: CompleteDto,
    answer: 'Effect',
  })
  completeEffect(@Input() input: CompleteEffect['input']): Promise<Answer<'Effect'>> {
    return this.commands.execute(new CompleteEffect(input));
  }

  @Route('POST', ':id/cancel', {
    summary: 'Withdraw an effect that is unclaimed, or whose outcome is unknown',
    needs: WRITE_BRANCH,
    body: ReasonDto,
    answer: 'Effect',
  })
  cancelEffect(@Input() input: CancelEffect['input']): Promise<Answer<'Effect'>> {
    return this.commands.execute(new CancelEffect(input));
  }
}
