// What the commands, queries, handlers and controllers of every feature have in common.

import { Injectable } from '@nestjs/common';
import { Command, CommandBus, Query, QueryBus } from '@nestjs/cqrs';
import type { Caller } from '#domain';
import { SessionRepository } from '#repository';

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
    readonly key: string,
    readonly input: Input,
  ) {
    super();
  }
}

@Injectable()
export abstract class SessionHandler {
  constructor(protected readonly sessions: SessionRepository) {}
}

@Injectable()
export abstract class BusController {
  constructor(
    protected readonly commands: CommandBus,
    protected readonly queries: QueryBus,
  ) {}
}
