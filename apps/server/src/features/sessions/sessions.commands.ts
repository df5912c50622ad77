import { CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import type { Answer } from '#contract';
import { closeSession, deleteSession, putSession, required, type SessionSettings } from '#domain';
import { SessionRepository } from '#session-store';
import { ConfiguredHandler, SessionCommand } from '../../platform/cqrs/bus.js';
import { Purger } from './purger.js';
import { sessionView } from './sessions.views.js';

export class PutSession extends SessionCommand<SessionSettings, Answer<'Session'>> {}
export class CloseSession extends SessionCommand<void, Answer<'Closed'>> {}
export class DeleteSession extends SessionCommand<void, Answer<'Written'>> {}

@CommandHandler(PutSession)
export class PutSessionHandler extends ConfiguredHandler implements ICommandHandler<PutSession> {
  async execute({ key, caller, input }: PutSession): Promise<Answer<'Session'>> {
    const { outcome } = await this.sessions.execute(key, caller, (change) =>
      putSession(change, input),
    );
    const { revision, time: updatedAt } = outcome.last;
    const details = required(outcome.details, 'details');
    const activity = required(outcome.activity, 'activity');
    return sessionView(
      { key, details, activity, revision, updatedAt },
      required(outcome.branch, 'branch'),
      this.settings.instance.defaults,
    );
  }
}

@CommandHandler(CloseSession)
export class CloseSessionHandler
  extends ConfiguredHandler
  implements ICommandHandler<CloseSession>
{
  async execute({ key, caller }: CloseSession): Promise<Answer<'Closed'>> {
    const { outcome } = await this.sessions.execute(key, caller, (change) =>
      closeSession(change, this.settings.instance),
    );
    const { last, autosaved, digest } = outcome;
    return { revision: last.revision, autosaved, job: required(digest, 'digest') };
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
