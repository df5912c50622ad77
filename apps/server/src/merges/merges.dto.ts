import { LIMITS, type Strategy } from '#domain';
import { BranchTargetDto } from '../http/common.dto.js';
import { choice, flag, list, Optional, Required, text, type FieldType } from '../http/fields.js';

export class MergeDto extends BranchTargetDto {
  @Required(list(text(), 1, LIMITS.sourcesPerMerge), 'Refs, pinned now. `branch` is the target.')
  sources!: string[];

  @Optional(choice(['summarize', 'verbatim']), '`summarize` if absent.')
  strategy: Strategy = 'summarize';

  @Optional(text(1_000_000), "Your own summary, in place of the summariser's.")
  summary?: string;

  @Optional(text(100_000), 'What the model should attend to.')
  instructions?: string;

  @Optional(list(text(), 1, LIMITS.messagesPerAppend), 'Only these of the new messages.')
  entries?: string[];

  @Optional(flag, 'Work it out, and land nothing.')
  preview = false;

  @Optional(flag, 'At landing, archive the source branches that have not moved.')
  archive = false;
}

const seconds: FieldType = {
  expected: 'a number of seconds from 0 to 600',
  accepts: (value) => typeof value === 'number' && value <= 600,
  schema: { type: 'number', minimum: 0, maximum: 600 },
  fromQuery: (digits) => (/^\d+(\.\d+)?$/.test(digits) ? Number(digits) : digits),
};

export class JobQuery {
  @Optional(seconds, 'Answer as soon as the job is `waiting` or has ended, or after this long.')
  wait = 0;
}
