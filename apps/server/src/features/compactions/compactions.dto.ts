import { LIMITS } from '#domain';
import { FORMATS, OPAQUE } from '#formats';
import { BranchTargetDto } from '../../platform/http/common.dto.js';
import { anyJson, choice, list, Optional, text, whole } from '../../platform/http/fields.js';
import { instructions, summary } from '../jobs/jobs.dto.js';

export class CompactionDto extends BranchTargetDto {
  @Optional(whole(), 'Keep the newest messages that fit in so many tokens.')
  keepTokens?: number;

  @Optional(text(), 'A ref: keep this entry and all after it.')
  keepFrom?: string;

  @summary summary?: string;

  @Optional(
    list(anyJson, 1, LIMITS.messagesPerAppend),
    'Your own messages, in place of all that is compacted.',
  )
  messages?: unknown[];

  @Optional(
    choice(FORMATS.filter((format) => format !== OPAQUE)),
    "Of `messages`. The branch's if absent.",
  )
  format?: string;

  @instructions instructions?: string;
}
