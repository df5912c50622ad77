import type { Labels } from '#domain';
import { FORMATS, isFields } from '#formats';
import { PrefixQuery, title } from '../http/common.dto.js';
import { choice, list, Optional, text, type FieldType } from '../http/fields.js';

const tags = list(text(255), 0, 64);

const labels: FieldType = {
  expected: 'an array of tags or an object of strings: at most 64, each of 1 to 255 characters',
  accepts: (value) =>
    isFields(value)
      ? tags.accepts(Object.keys(value)) && tags.accepts(Object.values(value))
      : tags.accepts(value),
  schema: {
    oneOf: [
      { type: 'array', items: { type: 'string' } },
      { type: 'object', additionalProperties: { type: 'string' } },
    ],
  },
};

export class PutSessionDto {
  @Optional(title, '`null` removes it.')
  title?: string | null;

  @Optional(choice(FORMATS), 'For appends that name no format. `openai-chat` at first.')
  format?: string;

  @Optional(labels, 'Replaces all of them.')
  labels?: Labels;
}

export class ListSessionsQuery extends PrefixQuery {
  @Optional(text(), 'A tag, the name of a label, or `name=value`.')
  label?: string;
}
