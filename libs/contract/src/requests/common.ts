// The classes in this folder are the API's requests. Their comments appear in the OpenAPI document and the client.

import {
  IsInt,
  IsOptional,
  IsString,
  Matches,
  Max,
  MaxLength,
  Min,
  ValidateIf,
} from 'class-validator';
import { Problem } from '#domain';
import { isGiven, NOT_BLANK, SHORT_TEXT } from '../validation/rules.js';

/** The preconditions of a write. `null` is refused, so that a value that is `null` by mistake cannot skip the check. */
export class FencesDto {
  /** Refuse the write if the branch has moved at all since this version. */
  @ValidateIf(isGiven) @IsInt() @Min(0) ifVersion?: number;
  /** Refuse the write if the branch has been rewound since this epoch, or is another branch. */
  @ValidateIf(isGiven) @IsInt() @Min(0) ifEpoch?: number;
}

export class BranchTargetDto extends FencesDto {
  /** The branch to write to. The default is the active branch. */
  @IsOptional() @Matches(NOT_BLANK) @MaxLength(SHORT_TEXT) branch?: string;
}

export class RefQuery {
  /** A branch, a checkpoint, an entry id, `id:X`, `REF~N` or `BRANCH@WHEN`. The default is the active branch. */
  @IsOptional() @Matches(NOT_BLANK) @MaxLength(SHORT_TEXT) ref?: string;
  /** Another name for `ref`. */
  @IsOptional() @Matches(NOT_BLANK) @MaxLength(SHORT_TEXT) branch?: string;
}

export function refIn({ ref, branch }: RefQuery): string | undefined {
  if (ref === undefined || branch === undefined || ref === branch) return ref ?? branch;
  throw new Problem(
    'invalid_request',
    '"ref" and "branch" mean the same, and they differ. Give one.',
  );
}

export class PageQuery {
  /** The most items on a page. The default is 100. */
  @IsInt() @Min(1) @Max(1000) limit = 100;
  /** The `next` of the previous page. */
  @IsOptional() @IsString() cursor?: string;
}

export class PrefixQuery extends PageQuery {
  /** Only sessions whose keys start with this. */
  @IsOptional() @IsString() prefix?: string;
}
