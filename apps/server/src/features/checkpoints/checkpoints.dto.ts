import { isFields, type Fields } from '#formats';
import { BranchTargetDto, PrefixQuery } from '../../platform/http/common.dto.js';
import { flag, object, Optional, text, type FieldType } from '../../platform/http/fields.js';

const isText = (value: unknown): boolean => typeof value === 'string';
const isListOf = (accepts: (item: unknown) => boolean) => (value: unknown) =>
  Array.isArray(value) && value.every(accepts);
const isProse = (value: unknown): boolean => isText(value) || Array.isArray(value);

const NOTES = new Map([
  ['task', isText],
  ['progress', isProse],
  ['nextAction', isText],
  ['blockers', isProse],
  ['decisions', isProse],
  ['context', () => true],
  ['files', isListOf((file) => isFields(file) && isText(file.path))],
]);

const notes: FieldType = {
  ...object,
  expected:
    'an object of task and nextAction (strings), progress, blockers and decisions (strings or arrays), context, and files (objects with a path)',
  accepts: (value) =>
    isFields(value) &&
    Object.entries(value).every(([name, note]) =>
      note === null ? NOTES.has(name) : NOTES.get(name)?.(note),
    ),
};

export class SaveCheckpointDto extends BranchTargetDto {
  @Optional(text(), 'A ref. The head of `branch`, or of the active branch, if absent.')
  at?: string;

  @Optional(notes, `Of ${[...NOTES.keys()].map((name) => `\`${name}\``).join(', ')}.`)
  notes?: Fields;

  @Optional(flag, 'Move the checkpoint if it exists.')
  overwrite?: boolean;

  @Optional(flag, 'Have the summariser write the notes that are not given, in a job.')
  describe?: boolean;
}

export class AllCheckpointsQuery extends PrefixQuery {
  @Optional(text(), "Of the checkpoint's session: a tag, the name of a label, or `name=value`.")
  label?: string;
}
