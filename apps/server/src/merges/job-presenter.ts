import { Injectable } from '@nestjs/common';
import type { Answer } from '#api';
import {
  branchNamed,
  entryWithId,
  listOpenCalls,
  positionOf,
  required,
  revisionOf,
  type BodyRef,
  type Branch,
  type Job,
  type Session,
} from '#domain';
import { stateChanges } from '#formats';
import { SessionRepository, type Executed } from '#repository';
import { LoadedBodies } from '../engine/bodies.js';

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
    const { id, status, strategy, preview, covers, leftOut, summary, landing, error, explanation } =
      job;
    const bodies = await LoadedBodies.of(this.sessions, session, [summary?.text, explanation]);
    const prose = (ref: BodyRef): string => bodies.parsed(ref) as string;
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
      summary: summary ? prose(summary.text) : null,
      summarizer: summary?.summarizer ?? null,
      nothingNew: status === 'done' && covers.length + leftOut.length === 0,
      covers,
      leftOut,
      entries: landing?.entries ?? [],
      before: landing?.before ?? null,
      waitingFor: status === 'waiting' ? listOpenCalls(target.move.head.path.openCalls) : [],
      stateDifferences: await this.stateDifferences(session, job),
      error: error ? { ...error, detail: explanation ? prose(explanation) : error.detail } : null,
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
