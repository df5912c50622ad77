// The `session merge` command. A summary is written by the conversation's model, which only the plugin can call. So the
// command first replies with prompts, and the plugin then sends it again with the model's text.

import { describeChecks, type Job, type MergeOptions } from '#client';
import { plain, renderJob, usageError } from '#terminal';
import type { Mirror } from '../mirror/mirror.js';
import type { Request, Result } from '../protocol.js';
import type { Arguments } from './arguments.js';
import { loadBranch, undoHint } from './loading.js';
import { requireInSync } from './scope.js';
import { summaryPrompts } from './summary-prompts.js';

type Summary = NonNullable<Request['summary']>;

/** How many times the model is asked for a summary that passes the checks. */
const ATTEMPTS = 2;

/** Formats a merge's result for the user, with an undo command to type into the agent, and without state differences. */
const linesOf = (mirror: Mirror, job: Job): string[] => [
  ...renderJob({ ...job, before: null, stateDifferences: [] }),
  ...(job.before === null ? [] : [undoHint(mirror, job.before)]),
];

export async function merge(mirror: Mirror, { name, summarize }: Arguments): Promise<Result> {
  const { session, fence } = requireInSync(mirror);
  const { summary } = mirror.request;
  // Refuse now if the agent cannot load the merged conversation. The later check in `load` comes after the merge is stored.
  if (mirror.conversation.obstacle) throw usageError(mirror.conversation.obstacle);
  const run = async (source: string, options: MergeOptions): Promise<Job> => ({
    ...(await session.settled(await session.merge([source], { ...fence, ...options }))),
    sourceRefs: [name],
  });
  const ask = async (source: string, attempt: number, problem?: string): Promise<Result> => {
    const preview = await run(source, { strategy: 'verbatim', preview: true });
    const prompts = await summaryPrompts(session, preview, problem);
    if (prompts.length === 0) return { lines: [`Nothing new to merge from ${plain(name)}.`] };
    return { lines: [], ask: { source: preview.sources[0] ?? source, attempt, prompts } };
  };
  const reject = ({ source, attempt }: Summary, problem: string): Promise<Result> => {
    if (attempt < ATTEMPTS) return ask(source, attempt + 1, problem);
    throw usageError(
      `The model was asked ${ATTEMPTS} times and wrote no usable summary, so nothing was merged. ${problem} Try again, or merge without --summarize.`,
    );
  };

  if (summarize && !summary) return ask(name, 1);
  if (summary?.text.trim() === '') return reject(summary, 'The answer was empty.');
  const job = await (summary
    ? run(summary.source, { strategy: 'summarize', summary: summary.text, checkSummary: true })
    : run(name, { strategy: 'verbatim' }));
  if (summary && job.status === 'failed' && job.checks?.rejected.length)
    return reject(summary, describeChecks(job).join(' '));
  const lines = linesOf(mirror, job);
  return job.entries.length === 0 ? { lines } : loadBranch(mirror, session, fence.branch, lines);
}
