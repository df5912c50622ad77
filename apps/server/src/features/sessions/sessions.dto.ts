import { isDataRule, isIdleTime, isShare, LIMITS, type Labels, type PolicyChange } from '#domain';
import { FORMATS, isFields } from '#formats';
import { PrefixQuery, title } from '../../platform/http/common.dto.js';
import {
  choice,
  list,
  object,
  Optional,
  text,
  type FieldType,
} from '../../platform/http/fields.js';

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

const RULES = new Map<string, (value: unknown) => boolean>([
  ['autosaveAt', isShare],
  ['compactAt', isShare],
  ['digestAfter', isIdleTime],
  ['retainFor', isIdleTime],
  ['requireFence', (value) => typeof value === 'boolean'],
]);

const policy: FieldType = {
  ...object,
  expected:
    'an object of autosaveAt and compactAt (shares of the context window, above 0 and up to 1), digestAfter and retainFor (seconds above 0, or such as "30m", "24h", "7d"), and requireFence (true or false); each may be null for off, or "default"',
  accepts: (value) =>
    isFields(value) &&
    Object.entries(value).every(([name, rule]) =>
      rule === null || rule === 'default' ? RULES.has(name) : RULES.get(name)?.(rule),
    ),
};

const dataRule: FieldType = {
  expected: 'a name of 1 to 64 letters, digits, "_", "-", "." or ":"',
  accepts: isDataRule,
  schema: { type: 'string', maxLength: 64 },
};

export class PutSessionDto {
  @Optional(title, '`null` removes it.')
  title?: string | null;

  @Optional(choice(FORMATS), 'For appends that name no format. `openai-chat` at first.')
  format?: string;

  @Optional(labels, 'Replaces all of them.')
  labels?: Labels;

  @Optional(
    policy,
    'Changes the rules that it names, of `autosaveAt`, `compactAt`, `digestAfter`, `retainFor` and `requireFence`. Needs the scope `admin`.',
  )
  policy?: PolicyChange;

  @Optional(
    list(dataRule, 0, LIMITS.dataRulesPerSession),
    'Adds data rules, such as `zdr`. None can be removed. No model is sent the session, unless the setting `ALLOW_DATA_RULES` names them all.',
  )
  dataRules?: string[];
}

export class ListSessionsQuery extends PrefixQuery {
  @Optional(text(), 'A tag, the name of a label, or `name=value`.')
  label?: string;

  @Optional(text(1024), 'Words that are all in the key, the title or the labels, in any case.')
  search?: string;

  @Optional(
    choice(['key', 'recent']),
    '`recent` is by last activity, to the minute. `key` if absent.',
  )
  order?: 'key' | 'recent';
}
