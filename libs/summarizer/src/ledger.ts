// The part of a summary that code writes. The next summary reads it back from the text, so that a dead
// end outlives any number of merges and compactions, and a caller's edit of a preview.

import { estimateText, textOf } from '#formats';
import { leftOut as countLeftOut, listed, listWithin } from './budget.js';
import { callText } from './calls/calls.js';
import { bothEnds, errorLines } from './calls/error-lines.js';
import { filesIn, withoutRepeats, type TouchedFile } from './calls/files.js';
import type { SourceMessage, Thread } from './summarizer.js';
import { toolExchanges } from './calls/tool-exchanges.js';

const FAILURES = 'Failed tool calls, as recorded:';
const FILES = 'Files touched, as recorded:';
const CHANGED = ' (changed)';
const INDENT = '    ';
/** How many characters of each error to try, from the most. */
const DETAIL = [1200, 600, 300, 160];
/** The same, once a call has only its latest error left. */
const LAST_DETAIL = [160, 120, 80];
const SHORTEST_CALL = 220;
const SHARE_FOR_FILES = 0.3;
const LEAST_TOKENS_OF_A_FAILURE = 4;

export interface Ledger {
  readonly text: string;
  /** The first section of `text` alone. */
  readonly failures: string;
  readonly files: readonly TouchedFile[];
}

interface Failure {
  /** The call, on one line. */
  readonly call: string;
  readonly error: string;
  /** Its citation, and how often it happened. */
  readonly where: string;
  readonly times: number;
}

const FAILURE = /^- (.*?) (\[e\d+\])(?:, (\d+) times)?(?:, then worked (\[e\d+\]))?$/;

export const withoutLedgerHeadings = (prose: string): string =>
  prose.replaceAll(FAILURES, 'Failed tool calls:').replaceAll(FILES, 'Files touched:');

/** A summary's prose, and the items of its ledger, each with its indented lines. */
export function splitLedger(summary: string): {
  prose: string;
  failures: string[];
  files: string[];
} {
  const prose: string[] = [];
  const lists = new Map<string, string[]>([
    [FAILURES, []],
    [FILES, []],
  ]);
  let list: string[] | undefined;
  for (const line of summary.split(/\r?\n/)) {
    if (lists.has(line)) list = lists.get(line);
    else if (list && line.startsWith('- ')) list.push(line);
    else if (list?.length && line.startsWith(INDENT)) list.push(`${list.pop() ?? ''}\n${line}`);
    else {
      list = undefined;
      prose.push(line);
    }
  }
  return {
    prose: prose.join('\n'),
    failures: lists.get(FAILURES) ?? [],
    files: lists.get(FILES) ?? [],
  };
}

class Records {
  readonly failures = new Map<string, Failure>();
  /** For each call that has failed: the citation of its first success since it last did. */
  readonly worked = new Map<string, string | undefined>();
  readonly files = new Map<string, boolean>();
  /** What earlier ledgers say that they left out. */
  readonly leftOut = { failures: [] as string[], files: [] as string[] };

  addEarlier({ parts }: SourceMessage): void {
    const { failures, files } = splitLedger(textOf(parts));
    for (const item of failures) {
      const [first = '', ...lines] = item.split(`\n${INDENT}`);
      const [, call, where = '', times = 1, worked] = FAILURE.exec(first) ?? [];
      if (call === undefined) this.leftOut.failures.push(item.slice(2));
      else this.addFailure({ call, where, times: Number(times), error: lines.join('\n') }, worked);
    }
    for (const item of files.map((line) => line.slice(2))) {
      if (item.startsWith('(')) this.leftOut.files.push(item);
      else if (!item.endsWith(CHANGED)) this.addFile({ path: item, changed: false });
      else this.addFile({ path: item.slice(0, -CHANGED.length), changed: true });
    }
  }

  addFailure(failure: Failure, worked?: string): void {
    const same = `${failure.call}\n${errorLines(failure.error, DETAIL[0] ?? 0).join('\n')}`;
    const times = failure.times + (this.failures.get(same)?.times ?? 0);
    this.failures.set(same, { ...failure, times });
    this.worked.set(failure.call, worked);
  }

  addSuccess(call: string, where: string): void {
    if (this.worked.has(call)) this.worked.set(call, this.worked.get(call) ?? where);
  }

  addFile({ path, changed }: TouchedFile): void {
    this.files.set(path, changed || (this.files.get(path) ?? false));
  }
}

function recordsOf(threads: readonly Thread[]): Records {
  const records = new Records();
  for (const { branch, messages } of threads) {
    for (const message of messages) if (message.isSummary) records.addEarlier(message);
    const on = threads.length > 1 ? `On ${branch}: ` : '';
    for (const { entry, call, output, failed, isRunning } of toolExchanges(messages)) {
      for (const file of call ? filesIn(call) : []) {
        records.addFile({ ...file, changed: file.changed && !failed && output !== undefined });
      }
      if (output === undefined) continue;
      const line = on + (call ? callText(call, DETAIL[0] ?? 0) : 'An earlier call');
      if (failed) records.addFailure({ call: line, error: output, where: `[${entry}]`, times: 1 });
      else if (call && !isRunning) records.addSuccess(line, `[${entry}]`);
    }
  }
  return records;
}

function itemOf({ call, error, where, times }: Failure, detail: number, worked?: string): string {
  const first = [
    `${bothEnds(call, Math.max(SHORTEST_CALL, detail / 2))} ${where}`,
    ...(times > 1 ? [`${times} times`] : []),
    ...(worked === undefined ? [] : [`then worked ${worked}`]),
  ];
  return [first.join(', '), ...errorLines(error, detail)].join(`\n${INDENT}`);
}

function latestOfEachCall(failures: readonly Failure[]): Failure[] {
  const byCall = new Map<string, Failure>();
  for (const failure of failures) {
    const times = failure.times + (byCall.get(failure.call)?.times ?? 0);
    byCall.set(failure.call, { ...failure, times });
  }
  return [...byCall.values()];
}

/** Shortens every error, and then keeps only the latest of each call, before it leaves a call out. */
function failuresWithin(
  { failures, worked, leftOut }: Records,
  usual: number,
  most: number,
): string {
  const all = [...failures.values()];
  const attempts = [
    { candidates: all, details: DETAIL, tokens: usual },
    { candidates: latestOfEachCall(all), details: LAST_DETAIL, tokens: most },
  ];
  let items: string[] = [];
  for (const { candidates, details, tokens } of attempts) {
    const hopeless = candidates.splice(
      1,
      candidates.length - 1 - tokens / LEAST_TOKENS_OF_A_FAILURE,
    );
    const counts = [
      ...leftOut.failures,
      ...(hopeless.length > 0 ? [countLeftOut(hopeless.length)] : []),
    ];
    for (const detail of details) {
      items = candidates
        .map((one) => itemOf(one, detail, worked.get(one.call)))
        .toSpliced(1, 0, ...counts);
      if (estimateText(listed(FAILURES, items)) <= tokens)
        return listWithin(FAILURES, items, tokens);
    }
  }
  return listWithin(FAILURES, items, most);
}

/** Within `tokens`, or within `most` where failed calls would otherwise be left out. */
export function ledgerOf(threads: readonly Thread[], tokens: number, most = tokens): Ledger {
  const records = recordsOf(threads);
  // A list that is too long keeps its end, so the changed ones go last, and bare names first.
  const rank = ({ path, changed }: TouchedFile): number =>
    2 * Number(changed) + Number(path.includes('/'));
  const files = withoutRepeats(records.files).sort((a, b) => rank(a) - rank(b));
  const items = [
    ...records.leftOut.files,
    ...files.map(({ path, changed }) => path + (changed ? CHANGED : '')),
  ];
  const forFiles = Math.min(
    estimateText(listed(FILES, items)),
    Math.floor(tokens * SHARE_FOR_FILES),
  );
  const failures = failuresWithin(records, tokens - forFiles - 1, most - forFiles - 1);
  const left = Math.max(forFiles, tokens - estimateText(failures) - 1);
  const sections = [failures, listWithin(FILES, items, left)];
  return { text: sections.filter(Boolean).join('\n'), failures, files };
}
