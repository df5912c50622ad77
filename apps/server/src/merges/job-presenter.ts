import { Injectable } from '@nestjs/common';
import type { Answer } from '#api';
import {
  branchNamed,
  entryWithId,
  listOpenCalls,
  positionOf,
  required,
  revisionOf,
  type Branch,
  type Job,
  type Session,
} from '#domain';
import { stateChanges } from '#formats';
import { SessionRepository, type Executed } from '#repository';

@Injectable()
export class JobPresenter {
  constructor(private readonly sessions: SessionRepository) {}

  current(session: Session, job: Job): Promise<Answer<'Job'>> {
    return this.view(session, job, branchNamed(session, job.branch), revisionOf(session));
  }

  /** As the command left it, which is what a retry has to be told too. */
  after({ session, outcome: { job, branch, last } }: Executed): Promise<Answer<'Job'>> {
    return this.view(session, required(job, 'job'), required(branch, 'branch'), last.revision);
  }

  private async view(
    session: Session,
    job: Job,
    target: Branch,
    revision: number,
  ): Promise<Answer<'Job'>> {
    const { id, status, strategy, preview, covers, leftOut, summary, landing } = job;
    const [text] = await this.sessions.texts(session, summary ? [summary.text] : []);
    return {
      id,
      kind: 'merge',
      status,
      revision,
      ...positionOf(target),
      strategy,
      sources: job.sources.map(({ entry }) => entry),
      sourceRefs: job.sources.map(({ ref }) => ref),
      preview,
      summary: text === undefined ? null : (JSON.parse(text) as string),
      summarizer: summary?.summarizer ?? null,
      nothingNew: status === 'done' && covers.length === 0,
      covers,
      leftOut,
      entries: landing?.entries ?? [],
      before: landing?.before ?? null,
      waitingFor: status === 'waiting' ? listOpenCalls(target.move.head.path.openCalls) : [],
      stateDifferences: await this.stateDifferences(session, job),
      error: job.error ?? null,
      attempts: job.attempt,
      requestedBy: job.requested.actor,
      requestedAt: job.requested.time,
      updatedAt: job.updated.time,
    };
  }

  private async stateDifferences(
    session: Session,
    { target, sources }: Job,
  ): Promise<Answer<'Job'>['stateDifferences']> {
    const differences = [];
    for (const { ref, entry } of sources) {
      const source = entryWithId(session, entry);
      if (source.path.state === target.path.state) continue;
      const changes = stateChanges(
        await this.sessions.stateAt(session, target),
        await this.sessions.stateAt(session, source),
      );
      if (changes.length > 0)
        differences.push({ source: ref, fields: changes.map(({ field }) => field) });
    }
    return differences;
  }
}
