import { Problem } from '#domain';
import { anyText, Optional, orNull, text, whole, type FieldType } from './fields.js';

export const title = orNull(text(1024));

/** A fence that came out as `null` by mistake must not quietly let the write through. */
const fence: FieldType = { ...whole(), keepsNull: true };

export class FencesDto {
  @Optional(fence, 'Refuse the write if the branch has moved at all since this version.')
  ifVersion?: number;

  @Optional(fence, 'Refuse the write if the branch has been rewound, or is another branch.')
  ifEpoch?: number;
}

export class BranchTargetDto extends FencesDto {
  @Optional(text(), 'The active branch if absent.')
  branch?: string;
}

export class RefQuery {
  @Optional(text(), 'A branch, checkpoint, entry id, `id:X`, `REF~N` or `BRANCH@WHEN`.')
  ref?: string;

  @Optional(text(), 'The same as `ref`.')
  branch?: string;
}

export function refIn({ ref, branch }: RefQuery): string | undefined {
  if (ref === undefined || branch === undefined || ref === branch) return ref ?? branch;
  throw new Problem(
    'invalid_request',
    '"ref" and "branch" mean the same, and they differ. Give one.',
  );
}

export const limit = Optional(whole(1, 1000), 'The most items on a page. 100 if absent.');
export const cursor = Optional(anyText, 'The `next` of the page before.');

export class PageQuery {
  @limit limit = 100;
  @cursor cursor?: string;
}

export class PrefixQuery extends PageQuery {
  @Optional(anyText, 'Only sessions whose keys start with this.')
  prefix?: string;
}
