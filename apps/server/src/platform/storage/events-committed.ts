import type { SessionEvent } from '#domain';

/** Tells this process, and only this one, of an event that it has stored. The log is the truth. */
export class EventCommitted {
  constructor(
    readonly key: string,
    readonly event: SessionEvent,
  ) {}
}
