import type { Job, Session } from '#client';
import { hasCode, plain, renderJob } from '#terminal';
import { exitCodeOf } from './failure.js';
import type { Invocation } from './invocation.js';
import { warn } from './output.js';
import { StatusLine } from './status-line.js';

const JOB_STAGES: Record<Job['kind'], string> = {
  merge: 'Writing the summary',
  compaction: 'Writing the summary',
  notes: 'Writing the notes',
  digest: 'Writing the digest',
  erase: 'Removing the old bytes',
};

function stageOf({ id, kind, status, attempts, progress }: Job): string {
  if (status === 'pending') return `Job ${id} is waiting for a worker`;
  const read = progress === null ? '' : `, ${Math.round(progress * 100)}% read`;
  return `${JOB_STAGES[kind]} (job ${id}${attempts > 1 ? `, attempt ${attempts}` : ''}${read})`;
}

/** Returns undefined, with a warning, if the token may start the work but not read its progress. */
export async function unlessForbidden<Answer>(
  run: Invocation,
  following: Promise<Answer>,
): Promise<Answer | undefined> {
  try {
    return await following;
  } catch (error) {
    if (!hasCode(error, 'forbidden')) throw error;
    if (!run.settings.json)
      warn(`The work goes on, but cannot be followed. ${plain((error as Error).message)}`);
    return undefined;
  }
}

export async function waitFor(
  run: Invocation,
  session: Session,
  started: Job | string,
): Promise<Job | undefined> {
  const status = new StatusLine(run.settings.json ?? false);
  try {
    return await unlessForbidden(
      run,
      session.settled(started, { onProgress: (job) => status.show(stageOf(job)) }),
    );
  } finally {
    status.clear();
  }
}

export function setExitCodeFor({ status, error }: Job): void {
  if (status === 'failed' || status === 'cancelled')
    process.exitCode = exitCodeOf(error?.code ?? '');
}

export async function follow(run: Invocation, session: Session, started: Job): Promise<void> {
  const job = (await waitFor(run, session, started)) ?? started;
  run.print(job, renderJob);
  setExitCodeFor(job);
}

/** Describes the checkpoints and compaction that a write set off. Without a server, it waits for the compaction to end. */
export async function policyLines(
  run: Invocation,
  session: Session,
  { autosaved, compaction }: { autosaved: readonly string[]; compaction: string | null },
): Promise<string[]> {
  const lines = autosaved.map((name) => `Saved checkpoint ${plain(name)}.`);
  if (compaction === null) return lines;
  // The write has happened, so a job that cannot be read must not make it look failed.
  const job = await (run.settings.url === undefined
    ? waitFor(run, session, compaction)
    : session.job(compaction).catch(() => undefined));
  if (!job) return [...lines, `Job ${compaction} will compact the branch.`];
  const [headline = ''] = renderJob(job);
  if (job.status !== 'failed') return [...lines, headline];
  if (!run.settings.json) warn(headline);
  return lines;
}
