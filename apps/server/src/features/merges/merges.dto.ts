import { LIMITS, type Strategy } from '#domain';
import { BranchTargetDto } from '../../platform/http/common.dto.js';
import { choice, flag, list, Optional, Required, text } from '../../platform/http/fields.js';
import { instructions, summary } from '../jobs/jobs.dto.js';

export class MergeDto extends BranchTargetDto {
  @Required(list(text(), 1, LIMITS.sourcesPerMerge), 'Refs, pinned now. `branch` is the target.')
  sources!: string[];

  @Optional(choice(['summarize', 'verbatim']), '`summarize` if absent.')
  strategy: Strategy = 'summarize';

  @summary summary?: string;
  @instructions instructions?: string;

  @Optional(flag, 'With `summary`: append the ledger to it. The job then has to be waited for.')
  addLedger?: boolean;

  @Optional(flag, "With `summary`: check it as a model's answer is checked, and append the ledger.")
  checkSummary?: boolean;

  @Optional(list(text(), 1, LIMITS.messagesPerAppend), 'Only these of the new messages.')
  entries?: string[];

  @Optional(flag, 'Work it out, and land nothing.')
  preview = false;

  @Optional(flag, 'At landing, archive the source branches that have not moved.')
  archive = false;
}
