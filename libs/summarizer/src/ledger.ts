// The part of a summary that code writes. The next summary reads it back from the text, so that a dead
// end outlives any number of merges and compactions, and a caller's edit of a preview.

import { estimateText, textOf } from '#formats';
import { leftOut as countLeftOut, listed, listWithin } from './budget.js';
import { bothEnds, errorLines } from './failures.js';
import { filesIn, type TouchedFile } from './files.js';
import type { SourceMessage, Thread } from './summarizer.js';
import { toolExchanges } from './tool-exchanges.js';

const FAILURES = 'Failed tool calls, as recorded:';
const FILES = 'Files touched, as recorded:';
const CHANGED = ' (changed)';
const INDENT = '    ';
/** How many characters of each error to try, from the most. */
const DETAIL = [1200, 600, 300, 160];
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

const FAILURE = /^- (.*?) (\[e\d+\])(?:, (\d+) times)?$/;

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
  readonly files = new Map<string, boolean>();
  /** What earlier ledgers say that they left out. */
  readonly leftOut = { failures: [] as string[], files: [] as string[] };

  addEarlier({ parts }: SourceMessage): void {
    const { failures, files } = splitLedger(textOf(parts));
    for (const item of failures) {
      const [first = '', ...lines] = item.split(`\n${INDENT}`);
      const [, call, where = '', times = 1] = FAILURE.exec(first) ?? [];
      if (call === undefined) this.leftOut.failures.push(item.slice(2));
      else this.addFailure({ call, where, times: Number(times), error: lines.join('\n') });
    }
    for (const item of files.map((line) => line.slice(2))) {
      if (item.startsWith('(')) this.leftOut.files.push(item);
      else if (!item.endsWith(CHANGED)) this.addFile({ path: item, changed: false });
      else this.addFile({ path: item.slice(0, -CHANGED.length), changed: true });
    }
  }

  addFailure(failure: Failure): void {
    const same = `${failure.call}\n${errorLines(failure.error, DETAIL[0] ?? 0).join('\n')}`;
    const times = failure.times + (this.failures.get(same)?.times ?? 0);
    this.failures.set(same, { ...failure, times });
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
    for (const { entry, call, output = '', failed } of toolExchanges(messages)) {
      for (const file of call ? filesIn(call) : []) {
        records.addFile({ ...file, changed: file.changed && !failed });
      }
      if (!failed) continue;
      const asked = call ? `${call.name}(${call.input})` : 'An earlier call';
      const line = bothEnds(asked, DETAIL[0] ?? 0).replace(/\s*[\r\n\u2028\u2029]\s*/g, ' ');
      records.addFailure({ call: on + line, error: output, where: `[${entry}]`, times: 1 });
    }
  }
  return records;
}

function itemOf({ call, error, where, times }: Failure, detail: number): string {
  const first = `${bothEnds(call, Math.max(160, detail / 2))} ${where}${times > 1 ? `, ${times} times` : ''}`;
  return [first, ...errorLines(error, detail)].join(`\n${INDENT}`);
}

/** Shortens every error before it leaves one out. */
function failuresWithin({ failures, leftOut }: Records, tokens: number): string {
  const candidates = [...failures.values()];
  const hopeless = candidates.splice(1, candidates.length - 1 - tokens / LEAST_TOKENS_OF_A_FAILURE);
  const counts = [
    ...leftOut.failures,
    ...(hopeless.length > 0 ? [countLeftOut(hopeless.length)] : []),
  ];
  let items: string[] = [];
  for (const detail of DETAIL) {
    items = candidates.map((one) => itemOf(one, detail)).toSpliced(1, 0, ...counts);
    if (estimateText(listed(FAILURES, items)) <= tokens) break;
  }
  return listWithin(FAILURES, items, tokens);
}

export function ledgerOf(threads: readonly Thread[], tokens: number): Ledger {
  const records = recordsOf(threads);
  // The changed ones go last, since a list that is too long keeps its end.
  const files = Array.from(records.files, ([path, changed]) => ({ path, changed })).sort(
    (a, b) => Number(a.changed) - Number(b.changed),
  );
  const items = [
    ...records.leftOut.files,
    ...files.map(({ path, changed }) => path + (changed ? CHANGED : '')),
  ];
  const forFiles = Math.min(
    estimateText(listed(FILES, items)),
    Math.floor(tokens * SHARE_FOR_FILES),
  );
  const failures = failuresWithin(records, tokens - forFiles - 1);
  const sections = [failures, listWithin(FILES, items, tokens - estimateText(failures) - 1)];
  return { text: sections.filter(Boolean).join('\n'), failures, files };
}
