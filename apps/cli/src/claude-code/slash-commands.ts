import { rm } from 'node:fs/promises';
import { parseArgs } from 'node:util';
import { describeChecks, type Job, type Session } from '#client';
import { consequenceLines } from '../consequences.js';
import { usageError } from '../failure.js';
import { all } from '../paging.js';
import { renderJob } from '../render/jobs.js';
import { plain, shortTime, table } from '../render/text.js';
import type { Mirror, Place, Position } from './mirror.js';
import type { Reply, Request } from './protocol.js';
import { summaryPrompts } from './summary-prompts.js';

const OPTIONS = {
  session: { type: 'string' },
  from: { type: 'string' },
  overwrite: { type: 'boolean' },
  summarize: { type: 'boolean' },
} as const;

type Summary = NonNullable<Request['summary']>;

interface Given {
  readonly name: string;
  readonly session?: string;
  readonly from?: string;
  readonly overwrite?: boolean;
  readonly summarize?: boolean;
  readonly summary?: Summary;
}

type Action = (mirror: Mirror, given: Given) => Promise<Reply>;

const sessionOf = (mirror: Mirror, { session }: Given): Session =>
  session === undefined ? mirror.place().session : mirror.run.client.session(session);

/** A command must not move a branch that holds another conversation than the one on the screen. */
function placeInStep(mirror: Mirror): Place {
  const place = mirror.place();
  if (mirror.isInStep) return place;
  const name = plain(place.fence.branch);
  throw usageError(
    `${name} has moved on without this conversation. Load it with /session switch ${name}, or keep this one with /session branch NAME.`,
  );
}

/** The file comes first, so that no branch moves to where Claude Code cannot follow. */
async function loadAfter(
  mirror: Mirror,
  session: Session,
  ref: string,
  move: (entry: string) => Promise<Position & { lines: string[] }>,
): Promise<Reply> {
  const { head } = await session.messages({ ref, last: 1 });
  const transcript = await mirror.write(session, head);
  try {
    const moved = await move(head);
    return { lines: moved.lines, load: await mirror.adopt(transcript, session, moved) };
  } catch (error) {
    await rm(transcript.path);
    throw error;
  }
}

const save: Action = async (mirror, { name, overwrite }) => {
  const { session, head, fence } = mirror.place();
  await session.saveCheckpoint(name, { ...fence, at: head, overwrite });
  return { lines: [`Saved checkpoint ${plain(name)} at ${head}.`] };
};

const restore: Action = (mirror, { name }) => {
  const { session, fence } = placeInStep(mirror);
  return loadAfter(mirror, session, name, async (entry) => {
    const answer = await session.restore(entry, fence);
    const lines = [
      `Restored ${plain(fence.branch)} to ${plain(name)}. Files on disk are as they were.`,
      ...(await consequenceLines(mirror.run, session, answer)),
      `To undo: /checkpoint restore ${answer.before}`,
    ];
    return { ...answer, lines };
  });
};

const branch: Action = async (mirror, given) => {
  const { name, from } = given;
  const session = sessionOf(mirror, given);
  const fork = async (entry: string): Promise<Position & { lines: string[] }> => ({
    ...(await session.fork(name, { from: entry })),
    lines: [`Now on new branch ${plain(name)}, from ${plain(from ?? entry)}.`],
  });
  if (from !== undefined || given.session !== undefined)
    return loadAfter(mirror, session, from ?? 'main', fork);
  const forked = await fork(mirror.place().head);
  await mirror.moveTo(forked);
  return { lines: forked.lines };
};

const switchTo: Action = async (mirror, given) => {
  const session = sessionOf(mirror, given);
  const target = await session.branch(given.name);
  const name = plain(given.name);
  if (target.archived)
    throw usageError(`${name} is archived. Go on from it with /session branch NAME --from ${name}`);
  const load = await mirror.adopt(await mirror.write(session, target.head), session, target);
  return { lines: [`Switched to ${name}. Files on disk are as they were.`], load };
};

/** The job's own hint to undo it is for a shell. */
const linesOf = (job: Job): string[] => [
  ...renderJob({ ...job, before: null }),
  ...(job.before === null ? [] : [`To undo: /checkpoint restore ${job.before}`]),
];

/** How many times the model is asked for a summary that passes the checks. */
const ATTEMPTS = 2;

const merge: Action = async (mirror, { name, summarize, summary }) => {
  const { session, fence } = placeInStep(mirror);
  const run = async (source: string, options: object): Promise<Job> => ({
    ...(await session.settled(await session.merge([source], { ...fence, ...options }))),
    sourceRefs: [name],
  });
  const ask = async (source: string, attempt: number, problem?: string): Promise<Reply> => {
    const preview = await run(source, { strategy: 'verbatim', preview: true });
    const prompts = await summaryPrompts(session, preview, problem);
    if (prompts.length === 0) return { lines: [`Nothing new to merge from ${plain(name)}.`] };
    const lines = problem === undefined ? [] : [`${plain(problem)} Nothing was merged.`];
    return { lines, ask: { source: preview.sources[0] ?? source, attempt, prompts } };
  };
  const reject = ({ source, attempt }: Summary, problem: string): Promise<Reply> => {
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
  if (job.entries.length === 0) return { lines: linesOf(job) };
  const now = await session.branch(fence.branch);
  const load = await mirror.adopt(await mirror.write(session, now.head), session, now);
  return { lines: linesOf(job), load };
};

const listCheckpoints: Action = async (mirror, given) => {
  const session = sessionOf(mirror, given);
  const rows = (await all((page) => session.checkpoints(page))).map((one) => [
    one.name,
    one.entry,
    one.branch,
    shortTime(one.time),
  ]);
  const none = 'No checkpoints. Save one with /checkpoint save NAME';
  const lines = table(['CHECKPOINT', 'ENTRY', 'BRANCH', 'WHEN'], rows, none);
  return { lines: [`Session ${plain(session.key)}`, ...lines] };
};

const listBranches: Action = async (mirror, given) => {
  const session = sessionOf(mirror, given);
  const current = given.session === undefined && mirror.place().fence.branch;
  const rows = (await all((page) => session.branches(page))).map((one) => [
    `${one.name}${one.name === current ? ' (here)' : ''}${one.archived ? ' [archived]' : ''}`,
    one.head,
    String(one.tokens),
    shortTime(one.updatedAt),
  ]);
  const lines = table(['BRANCH', 'HEAD', 'TOKENS', 'CHANGED'], rows, '');
  return { lines: [`Session ${plain(session.key)}`, ...lines] };
};

/** A command's usage also says whether it takes a name, and which options. */
const COMMANDS: readonly (readonly [usage: string, action: Action])[] = [
  ['checkpoint save NAME [--overwrite]', save],
  ['checkpoint restore REF', restore],
  ['checkpoint list [--session KEY]', listCheckpoints],
  ['session save NAME [--overwrite]', save],
  ['session load REF', restore],
  ['session branch NAME [--from REF] [--session KEY]', branch],
  ['session switch BRANCH [--session KEY]', switchTo],
  ['session list [--session KEY]', listBranches],
  ['session merge SOURCE [--summarize]', merge],
];

/** What to do, or else the list of commands. */
export function slashCommandIn({
  line,
  summary,
}: Request): ((mirror: Mirror) => Promise<Reply>) | Reply {
  const [noun = '', verb = '', ...args] = line.trim().split(/\s+/);
  const found = COMMANDS.find(([usage]) => usage.startsWith(`${noun} ${verb} `));
  if (!found) return { lines: ['Commands:', ...COMMANDS.map(([usage]) => `/${usage}`)] };
  const [usage, action] = found;
  try {
    const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
    const fits =
      positionals.length === (/^\w+ \w+ [A-Z]/.test(usage) ? 1 : 0) &&
      Object.keys(values).every((option) => usage.includes(`[--${option}`));
    if (fits) return (mirror) => action(mirror, { ...values, name: positionals[0] ?? '', summary });
  } catch {
    // The usage says more than the parser's message.
  }
  throw usageError(`Usage: /${usage}`);
}
