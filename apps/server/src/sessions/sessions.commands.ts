import { CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import type { Answer } from '#api';
import { deleteSession, putSession, required, type SessionSettings } from '#domain';
import { SessionRepository } from '#repository';
import { SessionCommand, SessionHandler } from '../engine/bus.js';
import { Purger } from './purger.js';
import { sessionView } from './sessions.views.js';

export class PutSession extends SessionCommand<SessionSettings, Answer<'Session'>> {}
export class DeleteSession extends SessionCommand<void, Answer<'Written'>> {}

@CommandHandler(PutSession)
export class PutSessionHandler extends SessionHandler implements ICommandHandler<PutSession> {
  async execute({ key, caller, input }: PutSession): Promise<Answer<'Session'>> {
    const { outcome } = await this.sessions.execute(key, caller, (change) =>
      putSession(change, input),
    );
    const { revision, time: updatedAt } = outcome.last;
    const details = required(outcome.details, 'details');
    return sessionView({ key, details, revision, updatedAt }, required(outcome.branch, 'branch'));
  }
}

@CommandHandler(DeleteSession)
export class DeleteSessionHandler implements ICommandHandler<DeleteSession> {
  constructor(
    private readonly sessions: SessionRepository,
    private readonly purger: Purger,
  ) {}

  async execute({ key, caller }: DeleteSession): Promise<Answer<'Written'>> {
    const { outcome } = await this.sessions.execute(key, caller, deleteSession);
    await this.purger.afterDeletion();
    return { revision: outcome.last.revision };
  }
}
