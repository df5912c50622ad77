import { Injectable } from '@nestjs/common';
import { CommandBus } from '@nestjs/cqrs';
import { required, type Attempt, type Session } from '#domain';
import { ErasedBytes } from '#session-store';
import { fromServer } from '../../platform/cqrs/bus.js';
import { Purges } from '../sessions/purges.js';
import { CompleteErasure, ReportApplied } from './worker.commands.js';

/** Makes one attempt at removing the bytes of erased text. If a step fails, the job is claimed again when its lease expires. */
@Injectable()
export class ErasureWorker {
  constructor(
    private readonly commands: CommandBus,
    private readonly bytes: ErasedBytes,
    private readonly purges: Purges,
  ) {}

  async work(claimed: Session, attempt: Attempt): Promise<void> {
    const session = await this.removeFromLog(claimed, attempt);
    if (!session) return;
    // The log comes first, since a snapshot or an index that is rebuilt before then could get the text again.
    await this.purges.purgeErased(session, required(session.erased?.applied, 'erasure').revision);
    await this.commands.execute(new CompleteErasure(fromServer(session.key, attempt)));
  }

  /** Covers all the session's erasures so far. Returns undefined if another worker has taken the job meanwhile. */
  private async removeFromLog(session: Session, attempt: Attempt): Promise<Session | undefined> {
    const through = required(session.erasedAt, 'erasure');
    const since = session.erased?.applied?.through ?? -1;
    if (since === through) return session;
    await this.bytes.remove(session, since);
    const report = new ReportApplied(fromServer(session.key, { ...attempt, through }));
    const applied = await this.commands.execute(report);
    return applied.events.length > 0 ? applied.session : undefined;
  }
}
