import { EVENT_TYPES, type EventType } from '#domain';
import { cursor, limit, RefQuery } from '../http/common.dto.js';
import { flag, Optional, Required, someOf, text } from '../http/fields.js';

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

export class EventFilter {
  @Optional(text(), 'Only events by this actor, or of jobs that it asked for.')
  actor?: string;

  @Optional(someOf(EVENT_TYPES), 'Only events of these types, with commas between.')
  type?: EventType[];

  @Optional(text(), 'Only events of this branch.')
  branch?: string;

  @Optional(text(), 'Only events at or after this ISO time.')
  since?: string;

  @Optional(text(), 'Only events at or before this ISO time.')
  until?: string;
}

export class LogQuery extends EventFilter {
  @limit limit = 100;
  @cursor cursor?: string;
}
