import { Injectable } from '@nestjs/common';
import {
  blockingDataRules,
  entryWithId,
  isPrintable,
  LIMITS,
  type JobResult,
  type NotesJob,
  type Session,
  type SummaryJob,
} from '#domain';
import { membersOf, objectOf } from '#json';
import { bodyOf, BodyReader, SessionLoader } from '#session-store';
import {
  GivenSummarizer,
  LlmSummarizer,
  notesOf,
  summarize,
  SummaryFailure,
  type Run,
  type Summarizer,
  type Summary,
  type SummaryRequest,
} from '#summarizer';
import { Settings } from '../../platform/settings/settings.js';
import { SummaryInputReader, type SummaryInput } from './summary-input.js';
import { newSummary, newText, storedReport } from './stored-summary.js';

/** The target size of a digest (a short summary of a session). It is small, because many have to fit in one context. */
export const DIGEST_TOKENS = 800;

class BlockedByDataRules extends Error {
  constructor(readonly rules: readonly string[]) {
    super('Data rules keep the session from a model.');
  }
}

/** Calls the summariser for a job, and converts its summary into the job's result. */
@Injectable()
export class SummaryWriter {
  private readonly summarizer: Summarizer | undefined;

  constructor(
    private readonly loader: SessionLoader,
    private readonly bodies: BodyReader,
    private readonly reader: SummaryInputReader,
    private readonly settings: Settings,
  ) {
    this.summarizer = settings.llm && new LlmSummarizer(settings.llm);
  }

  async write(session: Session, job: SummaryJob, run: Run): Promise<JobResult> {
    const prose = job.kind === 'merge' ? job.prose : undefined;
    const given =
      prose &&
      new GivenSummarizer(await this.bodies.string(session, prose.text), { check: prose.check });
    const request: SummaryRequest = {
      purpose: job.kind,
      ...(await this.inputOf(session, job)),
      instructions: job.instructions && (await this.bodies.string(session, job.instructions)),
      ...this.budgetOf(job),
    };
    const { summary, blockedByDataRules } = given
      ? { summary: await summarize(given, request, run) }
      : await this.summarizeWithinDataRules(session, job, request, run);
    const { summarizer, text } = summary;
    const written = { summarizer, text, report: { ...storedReport(summary), blockedByDataRules } };

    if (job.kind === 'digest') return newText(written);
    if (job.kind !== 'notes') return newSummary(written, job.kind, session, job.branch);
    return { ...newText(written), notes: bodyOf(await this.notesText(session, job, summary)) };
  }

  /** The session is checked again before each model call, since a data rule can be added, or text erased, while the job runs. */
  private async summarizeWithinDataRules(
    session: Session,
    job: SummaryJob,
    request: SummaryRequest,
    run: Run,
  ): Promise<{ summary: Summary; blockedByDataRules?: readonly string[] }> {
    const check = (latest: Session): void => {
      // The erasure has taken the job from this attempt, so its failure is not recorded, and the job starts again.
      if (latest.erasedAt !== session.erasedAt)
        throw new SummaryFailure('Text was erased meanwhile.');
      const rules = blockingDataRules(latest, this.settings.instance.allowedDataRules);
      if (rules.length > 0) throw new BlockedByDataRules(rules);
    };
    const beforeCall = async (): Promise<void> => check(await this.loader.peek(session.key));
    try {
      check(session);
      const model = this.settings.usesBranchModel
        ? await this.branchModel(session, job)
        : undefined;
      return {
        summary: await summarize(this.summarizer, { ...request, model }, { ...run, beforeCall }),
      };
    } catch (error) {
      if (!(error instanceof BlockedByDataRules)) throw error;
      return { summary: await summarize(undefined, request, run), blockedByDataRules: error.rules };
    }
  }

  private budgetOf(job: SummaryJob): Pick<SummaryRequest, 'maxTokens' | 'aimFor'> {
    const maxTokens = this.settings.summaryTokens;
    if (job.kind === 'digest')
      return { maxTokens: Math.min(maxTokens, 2 * DIGEST_TOKENS), aimFor: DIGEST_TOKENS };
    return { maxTokens, aimFor: job.kind === 'compaction' ? job.aimFor : undefined };
  }

  private inputOf(session: Session, job: SummaryJob): Promise<SummaryInput> {
    switch (job.kind) {
      case 'merge':
        return this.reader.ofMerge(session, job);
      case 'compaction':
        return this.reader.ofContext(session, job.branch, job.target, job.through);
      case 'notes':
        return this.reader.ofContext(session, job.branch, job.target);
      case 'digest':
        return this.reader.ofDigest(session, job.branch, job.target);
    }
  }

  /** Returns the model named in the agent state of the first merge source that has one, or else of the job's target branch. */
  private async branchModel(session: Session, job: SummaryJob): Promise<SummaryRequest['model']> {
    const sources =
      job.kind === 'merge' ? job.sources.map(({ entry }) => entryWithId(session, entry)) : [];
    for (const entry of [...sources, job.target]) {
      const model = membersOf(await this.bodies.stateAt(session, entry)).get('model');
      const name = JSON.parse(model ?? 'null') as string | null;
      if (name === null) continue;
      if (isPrintable(name, LIMITS.nameLength))
        return { name, contextWindow: entry.path.state?.window || undefined };
      throw new SummaryFailure(
        `The "model" in the state at ${entry.id} is not a model's name. Correct it, then ask again.`,
      );
    }
    return undefined;
  }

  /** Returns the notes as JSON. Those that the caller gave override the summariser's, and keep their exact text. */
  private async notesText(
    session: Session,
    { checkpoint }: NotesJob,
    summary: Summary,
  ): Promise<string> {
    const [given = '{}'] = await this.bodies.texts(
      session,
      checkpoint.notes ? [checkpoint.notes] : [],
    );
    const own = [...membersOf(given)].filter(([, json]) => json !== 'null');
    return objectOf(new Map([...membersOf(JSON.stringify(notesOf(summary))), ...own]));
  }
}
