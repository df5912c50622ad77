import { EVENT_TYPES } from '#domain';
import { cursor, limit, PageQuery, RefQuery } from '../http/common.dto.js';
import { choice, flag, Optional, Required, text } from '../http/fields.js';

export class HistoryQuery extends RefQuery {
  @limit limit = 100;
  @cursor cursor?: string;
}

export class GraphQuery {
  @Optional(flag, 'Every entry, not only heads, fork points, checkpoints and merges.')
  full = false;
}

export class DiffQuery {
  @Optional(text(), 'A ref. The active branch if absent.')
  from?: string;

  @Required(text(), 'A ref.')
  to!: string;
}

export class LogQuery extends PageQuery {
  @Optional(text(), 'Only events by this actor, or of jobs that it asked for.')
  actor?: string;

  @Optional(choice(EVENT_TYPES), 'Only events of this type.')
  type?: string;

  @Optional(text(), 'Only events of this branch.')
  branch?: string;

  @Optional(text(), 'Only events at or after this ISO time.')
  since?: string;

  @Optional(text(), 'Only events at or before this ISO time.')
  until?: string;
}
