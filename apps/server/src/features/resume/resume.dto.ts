import { durationMs } from '#domain';
import { anyText, Optional, text, whole, type FieldType } from '../../platform/http/fields.js';

const duration: FieldType = {
  expected: 'seconds, or a time such as 30m, 24h or 7d',
  accepts: (value) => durationMs(String(value)) >= 0,
  schema: { type: 'string' },
};

export class ResumeQuery {
  @Optional(anyText, 'Only sessions whose keys start with this.')
  prefix = '';

  @Optional(text(), 'Only the session with this key.')
  session?: string;

  @Optional(whole(1, 1000), 'The most sessions to look at. 10 if absent.')
  limit = 10;

  @Optional(duration, 'Sessions that were active this recently come whole. 24h if absent.')
  fullWithin = '24h';

  @Optional(whole(1), 'For all of them together. 50,000 if absent.')
  maxTokens = 50_000;
}
