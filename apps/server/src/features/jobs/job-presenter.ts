import { Injectable } from '@nestjs/common';
import type { Answer } from '#contract';
import {
  addReports,
  branchNamed,
  entryWithId,
  listOpenCalls,
  positionOf,
  required,
  revisionOf,
  sumOfTokens,
  type BodyRef,
  type Branch,
  type Job,
  type MergeJob,
  type Session,
} from '#domain';
import { stateChanges } from '#formats';
import { SessionRepository, type Executed } from '#session-store';
import { LoadedBodies } from '../../platform/storage/bodies.js';

function sizesOf(session: Session, job: Job): Pick<Answer<'Job'>, 'tokensBefore' | 'tokensAfter'> {
  const written = job.summary?.tokens ?? null;
  if (job.kind === 'merge') {
    const covered = sumOfTokens(job.covers.flatMap((id) => entryWithId(session, id).messages));
    const tokensBefore = job.status === 'pending' ? null : covered;
    return {
      tokensBefore,
      tokensAfter: job.strategy === 'verbatim' && job.status === 'done' ? covered : written,
    };
  }
  const [landed] = job.landing?.entries.map((id) => entryWithId(session, id)) ?? [];
  return {
    tokensBefore: (landed?.parent ?? job.target).path.tokens,
    tokensAfter: landed?.path.tokens ?? written,
  };
}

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
    const { id, kind, status, automatic, covers, leftOut, summary, landing, error, explanation } =
      job;
    const merge = job.kind === 'merge' ? job : undefined;
    const bodies = await LoadedBodies.of(this.sessions, session, [summary?.text, explanation]);
    const prose = (ref: BodyRef): string => bodies.parsed(ref) as string;
    const report = addReports(job.spent, summary?.report);
    return {
      id,
      kind,
      automatic,
      status,
      revision,
      ...positionOf(target),
      strategy: merge?.strategy ?? 'summarize',
      sources: merge?.sources.map(({ entry }) => entry) ?? [],
      sourceRefs: merge?.sources.map(({ ref }) => ref) ?? [],
      preview: merge?.preview ?? false,
      summary: summary ? prose(summary.text) : null,
      summarizer: summary?.summarizer ?? null,
      model: report?.model ?? null,
      usage: report?.usage ?? null,
      checks: report?.checks ?? null,
      blockedByDataRules: report?.blockedByDataRules ?? [],
      ...sizesOf(session, job),
      droppedCitations: summary?.report?.droppedCitations ?? [],
      progress: status === 'running' ? (job.progress?.read ?? null) : null,
      through: job.kind === 'compaction' ? job.through.id : null,
      checkpoint: job.kind === 'notes' ? job.checkpoint.name : null,
      nothingNew:
        status === 'done' && (merge ? covers.length + leftOut.length === 0 : !(landing ?? summary)),
      covers,
      leftOut,
      cancelledEffects: merge?.cancelledEffects ?? [],
      entries: landing?.entries ?? [],
      before: landing?.before ?? null,
      waitingFor: status === 'waiting' ? listOpenCalls(target.move.head.path.openCalls) : [],
      stateDifferences: merge ? await this.stateDifferences(session, merge) : [],
      error: error ? { ...error, detail: explanation ? prose(explanation) : error.detail } : null,
      attempts: job.attempt,
      requestedBy: job.requested.actor,
      requestedAt: job.requested.time,
      updatedAt: job.updated.time,
    };
  }

  private async stateDifferences(
    session: Session,
    { target, sources }: MergeJob,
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
