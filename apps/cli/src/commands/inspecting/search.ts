import type { Command } from 'commander';
import type { SearchHit, SearchOptions } from '#client';
import { colors, plain, shortTime, usageError, type ListOptions } from '#terminal';
import { invoke } from '../../invocation.js';
import { wholeNumber } from '../../options.js';
import { StatusLine } from '../../status-line.js';

interface Options extends ListOptions, Omit<SearchOptions, keyof ListOptions> {
  readonly ref?: string;
}

const HITS = 20;

/** The first search after a large import has to index it, so a terminal is told why it waits. */
async function showingWait<Result>(search: Promise<Result>): Promise<Result> {
  if (!process.stderr.isTTY) return search;
  const status = new StatusLine(false);
  const timer = setInterval(() => status.show('Indexing new messages'), 1000);
  return search.finally(() => {
    clearInterval(timer);
    status.clear();
  });
}

function highlighted({ snippet, highlights }: SearchHit): string {
  let [text, at] = ['', 0];
  for (const { start, end } of highlights) {
    text +=
      plain(snippet.slice(at, start)) + colors.bold(colors.red(plain(snippet.slice(start, end))));
    at = end;
  }
  return text + plain(snippet.slice(at));
}

function labelOf({ kind, role, failed, checkpoint }: SearchHit): string {
  if (checkpoint !== null) return `notes of ${checkpoint}`;
  return kind === 'message' ? (role ?? kind) + (failed ? ', failed' : '') : kind;
}

function renderHits(hits: readonly SearchHit[]): string[] {
  if (hits.length === 0) return [colors.dim('Nothing found.')];
  return hits.flatMap((hit) => {
    const about = plain(`${labelOf(hit)} on ${hit.branch}, ${shortTime(hit.time)}`);
    return [
      `${colors.bold(plain(hit.session))} ${colors.yellow(hit.entry)} ${colors.dim(about)}`,
      `  ${highlighted(hit)}`,
    ];
  });
}

const DASHES_HINT =
  'Put -- before words that start with a dash: anabranch search -- git push --force';

export function addSearchCommand(program: Command): void {
  const output = program.configureOutput();
  program
    .command('search')
    .description('find messages, summaries and notes in all sessions, or with --session in one')
    .argument('<words...>', `a hit has them all; '"two words"' is a phrase, and 'word*' a start`)
    .option('--ref <ref>', 'only this path of one session, with all that was compacted or merged')
    .option('--prefix <text>', 'only sessions whose keys start with this')
    .option('--role <roles>', 'only system, user, assistant or tool; commas between several')
    .option('--failed', 'only the results of tool calls that failed')
    .option('--since <time>', 'only what was written at or after this ISO time')
    .option('--until <time>', 'only what was written at or before this ISO time or day')
    .option('-n, --limit <n>', 'at most this many', wholeNumber, HITS)
    .option('--cursor <cursor>', 'go on from the "next" of an earlier --json answer')
    .addHelpText('after', `\n${DASHES_HINT}`)
    .configureOutput({
      outputError: (text, write) =>
        output.outputError?.(
          text.includes('unknown option') ? `${text}${DASHES_HINT}\n` : text,
          write,
        ),
    })
    .action((words: string[], { ref, ...options }: Options, command: Command) =>
      invoke(command, async (run) => {
        const q = words.join(' ');
        if (q.trim() === '') throw usageError('Give the words to search for.');
        const isInSession = (run.settings.session ?? ref) !== undefined;
        const session = isInSession ? await run.session() : undefined;
        let hasMore = false;
        await run.printList(
          options,
          async (paging) => {
            const query = { ...options, ...paging };
            const page = await showingWait(
              session?.search(q, { ...query, ref }) ?? run.client.search(q, query),
            );
            hasMore = page.next !== null;
            return page;
          },
          (hits) => [
            ...renderHits(hits),
            ...(hasMore ? [colors.dim('There are more. Add words, or raise --limit.')] : []),
          ],
        );
      }),
    );
}
