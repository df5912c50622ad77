import type { Job, Session } from '#client';
import { exitCodeOf } from './failure.js';
import { warn, type Invocation } from './invocation.js';
import { renderJob } from './render/jobs.js';
import { colors, plain } from './render/text.js';

const WHAT: Record<Job['kind'], string> = {
  merge: 'the summary',
  compaction: 'the summary',
  notes: 'the notes',
  digest: 'the digest',
};

/** A job that is this quick needs no word. */
const QUIET_MS = 500;
const CLEAR_LINE = '\r\x1b[K';

function stageOf({ id, kind, status, attempts, progress }: Job): string {
  if (status === 'pending') return `Job ${id} is waiting for a worker`;
  const read = progress === null ? '' : `, ${Math.round(progress * 100)}% read`;
  return `Writing ${WHAT[kind]} (job ${id}${attempts > 1 ? `, attempt ${attempts}` : ''}${read})`;
}

/** On a terminal, one line that changes. Otherwise a line for each stage, unless the output is JSON. */
export async function waitFor(
  run: Invocation,
  session: Session,
  started: Job | string,
): Promise<Job> {
  const began = Date.now();
  const { isTTY } = process.stderr;
  let shown = '';
  const onProgress = (job: Job): void => {
    const [stage, ms] = [stageOf(job), Date.now() - began];
    if (ms < QUIET_MS) return;
    if (isTTY)
      process.stderr.write(CLEAR_LINE + colors.dim(`${stage}… ${Math.round(ms / 1000)} s`));
    else if (stage !== shown && !run.settings.json) process.stderr.write(`${stage}…\n`);
    shown = stage;
  };
  try {
    return await session.settled(started, { onProgress });
  } finally {
    if (isTTY && shown !== '') process.stderr.write(CLEAR_LINE);
  }
}

export function exitAs({ status, error }: Job): void {
  if (status === 'failed' || status === 'cancelled')
    process.exitCode = exitCodeOf(error?.code ?? '');
}

export async function follow(run: Invocation, session: Session, started: Job): Promise<void> {
  const job = await waitFor(run, session, started);
  run.print(job, renderJob);
  exitAs(job);
}

/** What a write set off. With no server, this process has to do the compaction, so it waits for it. */
export async function upkeepLines(
  run: Invocation,
  session: Session,
  { autosaved, compaction }: { autosaved: readonly string[]; compaction: string | null },
): Promise<string[]> {
  const lines = autosaved.map((name) => `Saved checkpoint ${plain(name)}.`);
  if (compaction === null) return lines;
  const job = await (run.settings.url === undefined
    ? waitFor(run, session, compaction)
    : session.job(compaction));
  const [headline = ''] = renderJob(job);
  if (job.status !== 'failed') return [...lines, headline];
  if (!run.settings.json) warn(headline);
  return lines;
}
