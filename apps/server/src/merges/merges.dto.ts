import { LIMITS, type Strategy } from '#domain';
import { BranchTargetDto } from '../http/common.dto.js';
import { choice, flag, list, Optional, Required, seconds, text } from '../http/fields.js';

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

export class JobQuery {
  @Optional(seconds, 'Answer as soon as the job is `waiting` or has ended, or after this long.')
  wait = 0;
}
