import { EVENT_TYPES, type EventType } from '#domain';
import { cursor, limit, RefQuery } from '../../platform/http/common.dto.js';
import { flag, Optional, Required, someOf, text, whole } from '../../platform/http/fields.js';

export class HistoryQuery extends RefQuery {
  @limit limit = 100;
  @cursor cursor?: string;
}

export class TranscriptQuery extends RefQuery {
  @Optional(whole(), 'The position of the first item. If absent, the page ends with the last.')
  start?: number;

  @Optional(whole(0, 1000), 'The most items. 100 if absent.')
  limit = 100;

  @Optional(text(), 'Another ref, to learn how much the two have in common.')
  against?: string;

  @Optional(flag, 'Cut nothing short.')
  full = false;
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

  @Optional(whole(), "List only this many of each side's entries, the newest.")
  last?: number;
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
  @Optional(whole(), 'Only events after this revision.')
  after?: number;

  @limit limit = 100;
  @cursor cursor?: string;
}
