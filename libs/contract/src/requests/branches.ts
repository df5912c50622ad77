import {
  IsBoolean,
  IsIn,
  IsOptional,
  IsString,
  Matches,
  MaxLength,
  ValidateIf,
} from 'class-validator';
import { isNotNull, NOT_BLANK, SHORT_TEXT, TITLE } from '../validation/rules.js';
import { BranchTargetDto, FencesDto } from './common.js';

export class RestoreDto extends BranchTargetDto {
  /** Whether the agent's permissions (`grants`) in the ref's state stay in force on the branch. The default is `keep`. */
  @IsOptional() @IsIn(['keep', 'drop']) grants?: 'keep' | 'drop';
}

export class ForkDto extends RestoreDto {
  /** The name of the new branch. */
  @IsString() name!: string;
  /** The ref to fork from. The default is the head of `branch`, or of the active branch. */
  @IsOptional() @Matches(NOT_BLANK) @MaxLength(SHORT_TEXT) from?: string;
  /** What the new branch is for. */
  @IsOptional() @Matches(NOT_BLANK) @MaxLength(TITLE) title?: string;
  /** Make the new branch the active one. */
  @IsOptional() @IsBoolean() switch?: boolean;
}

export class UpdateBranchDto extends FencesDto {
  /** The branch's title. `null` removes it. */
  @ValidateIf(isNotNull) @Matches(NOT_BLANK) @MaxLength(TITLE) title?: string | null;
  /** An archived branch refuses writes. */
  @IsOptional() @IsBoolean() archived?: boolean;
}

export class BranchQuery {
  /** The branch to report on. The default is the active branch. */
  @IsOptional() @Matches(NOT_BLANK) @MaxLength(SHORT_TEXT) branch?: string;
}
