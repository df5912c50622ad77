// Turns tool calls into the facts that a summary lists: side effects, failures, test results and the results of reads.

import { errorLines } from '../calls/error-lines.js';
import type { Step } from '../calls/steps.js';
import type { Fact } from '../ledger/fact.js';
import { undoesEdits } from './files.js';

/** Matches calls that list files. Summaries omit them: their output is long, soon out of date, and quick to get again. */
const LISTS_FILES =
  /^(?:`(?:cd \S+ && )?(?:ls|find|tree|pwd)\b|(?:ls|glob|list_?(?:dir\w*|files))\()/i;
const RUNS_TESTS = /test|jest|spec|mocha|tox/i;
const MOVES_FILES = /^`.*\b(?:mv|cp|rm -\w*r\w*) /;
const LONGEST_TEXT_SHOWN = 400;
const COMPARED_CHARACTERS = 1200;
const MAX_FIX_FILES = 2;

/** Strips a trailing `2>&1`, `| head` or `| tail`, so that reruns of a command compare as equal. */
const callKey = (call: string): string =>
  call.replace(/(?: 2>&1)?(?: \| (?:head|tail)(?: -n)? -?\d+)?`$/, '`');

const factOf = (kind: Fact['kind'], { text, entry }: Step, detail?: string): Fact => ({
  kind,
  text,
  cites: entry,
  detail,
});

const resultOf = ({ totals, output }: Step): string | undefined => totals ?? output;

function successFacts(step: Step): Fact[] {
  const { kind, output = '', files, text } = step;
  switch (kind) {
    case 'action':
      return [factOf('action', step, output)];
    case 'run':
      return [factOf('run', step, resultOf(step))];
    // Edits appear in the list of files. Only moves and reverts, which that list cannot show, become facts here.
    case 'edit':
      if (undoesEdits(step)) return [factOf('action', step)];
      return MOVES_FILES.test(text) ? [factOf('run', step)] : [];
    case 'delegate':
      return output.trim() === '' ? [] : [{ ...factOf('report', step), text: output }];
    case 'read': {
      const showsText = files.length > 0 || step.searched !== undefined || text.startsWith('`');
      const isBulk = LISTS_FILES.test(text) || (showsText && output.length > LONGEST_TEXT_SHOWN);
      return isBulk || output.trim() === '' ? [] : [factOf('lookup', step, output)];
    }
    // These calls are listed elsewhere in a summary: checks as the last test, questions as requests, plans as next steps.
    case 'check':
    case 'question':
    case 'plan':
      return [];
  }
}

/** Collects calls in order. A repeated call is listed once, with its latest outcome. */
export class CallFacts {
  private readonly facts = new Map<string, Fact>();
  /** For each call that has failed: the key of its latest failure, and the number of file changes before it. */
  private readonly lastFailures = new Map<
    string,
    { key: string; changes: number; folder?: string }
  >();
  /** The most recently changed files. `before` is the total number of file changes made before that file's change. */
  private lastChanges: { path: string; before: number }[] = [];
  private changes = 0;
  private readonly lastChecks = new Map<string, Fact>();

  get all(): Fact[] {
    const facts = [...this.facts.values()];
    const call = ({ branch, text }: Fact): string => `${branch} ${callKey(text)}`;
    const latest = new Map(
      facts.filter(({ kind }) => kind === 'failure').map((one) => [call(one), one]),
    );
    const isOutdated = (fact: Fact): boolean =>
      fact.kind === 'failure' && latest.get(call(fact)) !== fact;
    return [
      ...this.lastChecks.values(),
      ...facts.map((fact): Fact => (isOutdated(fact) ? { ...fact, kind: 'earlierError' } : fact)),
    ];
  }

  addStep(step: Step): void {
    const { kind, output, failed, isRunning } = step;
    for (const { path, change } of step.files) if (change) this.noteChange(path);
    if (output === undefined || isRunning) {
      const note = isRunning ? 'still running' : undefined;
      if (kind !== 'plan') this.add({ ...factOf('unanswered', step), note });
      return;
    }
    if (kind === 'check') {
      const said = resultOf(step)?.trim() || 'No output';
      this.add(factOf('lastCheck', step, failed && !step.totals ? 'Failed' : said));
    }
    // A failed read ranks lower, because it is often just a search that found nothing.
    if (failed)
      this.add(
        { ...factOf('failure', step, output), priority: kind === 'read' ? -1 : 0 },
        step.folder,
      );
    else {
      this.noteSuccess(step);
      for (const fact of successFacts(step)) this.add(fact);
    }
  }

  add(fact: Fact, folder?: string): void {
    const { kind, branch, text, detail = '', times = 1 } = fact;
    if (kind === 'lastCheck') {
      this.replaceLastCheck(fact);
      return;
    }
    const error = kind === 'failure' ? errorLines(detail, COMPARED_CHARACTERS) : [];
    // Runs with different output stay separate facts, such as a benchmark before and after a change.
    const result = kind === 'run' ? [detail.slice(0, COMPARED_CHARACTERS)] : [];
    const key = JSON.stringify([kind, branch, callKey(text), ...error, ...result]);
    const before = this.facts.get(key);
    this.facts.delete(key);
    this.facts.set(key, { ...fact, times: times + (before?.times ?? 0) });
    if (kind !== 'failure' || branch !== undefined) return;
    // The call has failed again, so remove the "then worked" note from its previous failure.
    const outdated = this.lastFailures.get(callKey(text))?.key;
    if (outdated !== undefined && outdated !== key) this.setNote(outdated, undefined);
    this.lastFailures.set(callKey(text), { key, changes: this.changes, folder });
  }

  /** Records the latest test or build. The previous test or build moves to the list of other calls, unless it failed. */
  private replaceLastCheck(check: Fact): void {
    // Tests are tracked separately, so that a lint or a build does not replace the last test run.
    const key = `${check.branch} ${RUNS_TESTS.test(check.text)}`;
    const before = this.lastChecks.get(key);
    this.lastChecks.set(key, check);
    if (!before) return;
    const failure = this.facts.get(this.lastFailures.get(callKey(before.text))?.key ?? '');
    if (failure?.cites !== before.cites) this.add({ ...before, kind: 'run', priority: 1 });
  }

  private noteChange(path: string): void {
    const others = this.lastChanges.filter((one) => one.path !== path).slice(-MAX_FIX_FILES);
    this.lastChanges = [...others, { path, before: this.changes++ }];
  }

  private noteSuccess({ text, entry, folder }: Step): void {
    const failure = this.lastFailures.get(callKey(text));
    if (!failure || this.facts.get(failure.key)?.note !== undefined) return;
    if (folder !== undefined && (failure.folder ?? folder) !== folder) return;
    const changed = this.lastChanges
      .filter(({ before }) => before >= failure.changes)
      .map(({ path }) => path);
    const isClearFix = changed.length > 0 && changed.length <= MAX_FIX_FILES;
    const fix = isClearFix ? ` after a change to ${changed.join(' and ')}` : '';
    this.setNote(failure.key, `then worked [${entry}]${fix}`);
  }

  private setNote(key: string, note: string | undefined): void {
    const fact = this.facts.get(key);
    if (fact) this.facts.set(key, { ...fact, note });
  }
}
