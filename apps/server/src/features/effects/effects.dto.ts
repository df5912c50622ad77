import { EFFECT_STATUSES, type EffectStatus } from '#domain';
import { BranchTargetDto, PageQuery } from '../../platform/http/common.dto.js';
import {
  anyJson,
  flag,
  Optional,
  Required,
  someOf,
  text,
  type FieldType,
} from '../../platform/http/fields.js';

const DAY_SECONDS = 86_400;

const lease: FieldType = {
  expected: `a number of seconds from 0.1 to ${DAY_SECONDS}`,
  accepts: (value) => typeof value === 'number' && value >= 0.1 && value <= DAY_SECONDS,
  schema: { type: 'number', minimum: 0.1, maximum: DAY_SECONDS },
};

/** A `null` by mistake must not let an effect through unapproved. */
const strictFlag: FieldType = { ...flag, keepsNull: true };

export class QueueEffectDto extends BranchTargetDto {
  @Required(text(255), 'Your own name for what it is, such as `send` or `tool`.')
  kind!: string;

  @Optional(anyJson, 'What a worker needs to carry it out. Stored as the exact text sent.')
  payload?: unknown;

  @Optional(strictFlag, 'It cannot be claimed until it has been approved.')
  needsApproval = false;
}

export class ReasonDto extends BranchTargetDto {
  @Optional(text(), 'Why, for the record.')
  reason?: string;
}

export class ClaimDto extends BranchTargetDto {
  @Optional(
    lease,
    "How long until its outcome counts as unknown. The server's job lease if absent.",
  )
  leaseSeconds?: number;
}

export class CompleteDto extends BranchTargetDto {
  @Optional(anyJson, 'What came of it. Stored as the exact text sent.')
  result?: unknown;

  @Optional(flag, 'It is known not to have happened.')
  failed = false;
}

export class EffectsQuery extends PageQuery {
  @Optional(text(), 'Only those of this branch.')
  branch?: string;

  @Optional(someOf(EFFECT_STATUSES), 'Only those with these statuses, with commas between.')
  status?: EffectStatus[];

  @Optional(text(255), 'Only those of this kind.')
  kind?: string;
}
