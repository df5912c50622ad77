// What the commands, queries, handlers and controllers of every feature have in common.

import { Injectable } from '@nestjs/common';
import { Command, CommandBus, Query, QueryBus } from '@nestjs/cqrs';
import {
  Problem,
  underFencePolicy,
  withUpkeep,
  type BranchTarget,
  type Caller,
  type Decision,
} from '#domain';
import { SessionRepository, type Executed, type SessionReach } from '#session-store';
import type { ListReach } from '../access/reach.js';
import { Metrics } from '../operations/metrics.js';
import { Settings } from '../settings/settings.js';
import { unanswered } from '../storage/unanswered.js';

/** The actor of what workers and policies write. */
export const SERVER: Caller = { actor: { id: 'anabranch', verified: false } };

export abstract class SessionCommand<Input, Result> extends Command<Result> {
  constructor(
    readonly key: string,
    readonly caller: Caller,
    readonly input: Input,
  ) {
    super();
  }
}

export abstract class SessionQuery<Input, Result> extends Query<Result> {
  constructor(
    readonly reach: SessionReach,
    readonly input: Input,
  ) {
    super();
  }
}

export abstract class ListQuery<Input, Result> extends Query<Result> {
  constructor(
    readonly reach: ListReach,
    readonly input: Input,
  ) {
    super();
  }
}

@Injectable()
export abstract class SessionHandler {
  constructor(protected readonly sessions: SessionRepository) {}
}

/** For a handler that needs the instance's settings, such as its default policy. */
@Injectable()
export abstract class ConfiguredHandler {
  constructor(
    protected readonly sessions: SessionRepository,
    protected readonly settings: Settings,
  ) {}

  /** Changes a branch under the session's policy: its call for fences, its autosave and its compaction. */
  protected changeBranch(
    { key, caller }: { key: string; caller: Caller },
    target: BranchTarget,
    decision: Decision,
  ): Promise<Executed> {
    const { instance } = this.settings;
    const fenced = underFencePolicy(instance, target, decision);
    return this.sessions.execute(key, caller, withUpkeep(instance, fenced));
  }
}

@Injectable()
export class TimedCommandBus {
  constructor(
    private readonly bus: CommandBus,
    private readonly metrics: Metrics,
    private readonly sessions: SessionRepository,
  ) {}

  async execute<Result>(command: Command<Result>): Promise<Result> {
    const stop = this.metrics.commandSeconds.startTimer({ command: command.constructor.name });
    let outcome = 'ok';
    try {
      return await this.bus.execute(command);
    } catch (failure) {
      const isStored =
        command instanceof SessionCommand && this.sessions.hasStoredFor(command.caller);
      const error = isStored ? unanswered(failure) : failure;
      outcome = error instanceof Problem ? error.code : 'internal_error';
      throw error;
    } finally {
      stop({ outcome });
    }
  }
}

@Injectable()
export abstract class BusController {
  constructor(
    protected readonly commands: TimedCommandBus,
    protected readonly queries: QueryBus,
  ) {}
}
