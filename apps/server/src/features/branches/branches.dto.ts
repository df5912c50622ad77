import { BranchTargetDto, FencesDto, title } from '../../platform/http/common.dto.js';
import { anyText, choice, flag, Optional, Required, text } from '../../platform/http/fields.js';

export class ArrivalDto extends BranchTargetDto {
  @Optional(
    choice(['keep', 'drop']),
    "Whether the state's `grants` come with the ref. `keep` if absent.",
  )
  grants?: 'keep' | 'drop';
}

export class ForkDto extends ArrivalDto {
  @Required(anyText, 'The name of the new branch.')
  name!: string;

  @Optional(text(), 'A ref. The head of `branch`, or of the active branch, if absent.')
  from?: string;

  @Optional(text(1024), 'What the branch is for.')
  title?: string;

  @Optional(flag, 'Make it the active branch.')
  switch?: boolean;
}

export class UpdateBranchDto extends FencesDto {
  @Optional(title, '`null` removes it.')
  title?: string | null;

  @Optional(flag, 'An archived branch refuses writes.')
  archived?: boolean;
}

export class RestorePlanQuery {
  @Optional(text(), 'The branch that would move. The active one if absent.')
  branch?: string;
}

export class StatusQuery {
  @Optional(text(), 'The active branch if absent.')
  branch?: string;
}
