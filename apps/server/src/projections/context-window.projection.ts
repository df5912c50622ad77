import { EventsHandler, type IEventHandler } from '@nestjs/cqrs';
import { Windows } from '#projections';
import { EventsCommitted } from '../platform/cqrs/bus.js';

/**
 * Keeps each branch's context window in Redis up to date with this process's commits. A window that has missed
 * events, from another process or during a Redis outage, catches up from the log at its next update or read.
 */
@EventsHandler(EventsCommitted)
export class ContextWindowProjection implements IEventHandler<EventsCommitted> {
  constructor(private readonly windows: Windows) {}

  handle({ commit }: EventsCommitted): void {
    this.windows.project(commit);
  }
}
