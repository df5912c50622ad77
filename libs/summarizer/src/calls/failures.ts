// Tells a tool's failure from its output, where no flag does.

import {
  commandOutputOf,
  textOf,
  type CallPart,
  type CommandOutput,
  type ResultPart,
} from '#formats';
import { plain } from '../text.js';
import { isDiagnostic, linesOf } from './error-lines.js';
import { intentOf, type Intent } from './intent.js';
import { jsonSaysFailed, type Asked } from './outcomes/json-results.js';
import { totalsIn, type Totals } from './outcomes/totals.js';
import { effectOf } from './shell/effects.js';
import { REJECTED_EDIT } from './written/observations.js';

/** An exit code further in is likely to be part of a file or a page that the tool shows. */
const EDGE = 400;

const STARTS_AS_AN_ERROR = [
  REJECTED_EDIT,
  /^(?:(?:\w+\.)*(?:[A-Z]\w*)?(?:Error|Exception)|\[?(?:error|ERROR))(?![\w/-]|\.\w| (?:handling|reporting|tracking|logging|rates?|budgets?|boundar))/,
  /^(?:Fehler|Erreur|Errore|Erro|Ошибка|错误|エラー) ?[:：]/,
  /^(?:traceback \(|fatal:|panic:|fail(?:ed|ure)?[: ](?! ?0\b)|uncaught |MCP error |npm (?:ERR!|error)|<tool_use_error>|<error>)/i,
  /^E[A-Z]{4,}: /,
  /^\{\s*"error"\s*:\s*(?!null|false|""|\s)/,
  /^(?:\w+_\w+(?: verification)? failed\b|patch rejected|unsupported call:|aborted by user|an error occurred)/i,
  /^[\w ]{1,40} (?:rejected|blocked|denied) (?:this|the) (?:action|call|command|request)\b/,
  /^(?:(?:the )?(?:command|request|operation|execution) (?:failed|timed out)|permission denied|access denied)\b/i,
  /^(?:HTTP(?:\/[\d.]+| error| status)?:? [45]\d\d\b|[45]\d\d (?:Bad|Unauth|Forbid|Not |Conflict|Unproc|Too Many|Internal|Service|Gateway|Client Error|Server Error))/i,
];
/** How a tool that was asked to change something says, in its first sentence, that it did not. */
const DECLINES =
  /^(?:sorry|unfortunately|invalid)\b|\b(?:(?:could|can|did|does|do|was|is|are) ?(?:not|n['’]t) (?!be undone)|can['’]t |unable to|not (?:found|allowed|permitted|possible|available|enough)|no match|no such|insufficient)/i;
const FIRST_SENTENCE = /^[^{[].{0,200}?(?:[.!](?= |$)|$)/m;
const ERROR_LINE = /^(?:error|fatal): /m;
const PROGRAM_COMPLAINS =
  /^[\w./-]+: .{0,200}(?:command not found|No such file or directory|Permission denied)/;
const EXIT_LINE = /^Exit code:? (-?\d+)(?:\r?\n|$)/;
const STARTS_WITH_ZERO_EXIT = /^(?:process )?exit(?:ed with)? code:? 0\b/i;
const NON_ZERO_EXIT =
  /\b(?:exit(?:ed)?(?: with)?[ _]?(?:code|status)|return ?code)["':=> ]{1,4}-?[1-9]/i;
const EXIT_NOTE =
  /^[[(<]?(?:(?:the )?(?:command|process) (?:exited|failed|finished) with (?:exit )?|exit[ _]?|return ?)(?:code|status)[:=> ]{1,3}-?[1-9]/im;
const SHOWS_FILES = /^(?:read|view|open|grep|glob|cat)(?: files?)?$/;
const PRINTS_FILES = /^(?:cat|nl|head|tail|sed|jq)$/;

/** A result's text, without what its harness puts around it. */
export function outputOf({ parts }: ResultPart): CommandOutput {
  const output = commandOutputOf(textOf(parts));
  const [line, digits] = (output.exitCode === undefined && EXIT_LINE.exec(output.text)) || [];
  return line ? { text: output.text.slice(line.length), exitCode: Number(digits) } : output;
}

function askedBy(intent: Intent | undefined): Asked {
  if (intent?.kind !== 'read') return 'other';
  const first = intent.commands.find(({ program }) => program !== 'cd');
  return (first ? PRINTS_FILES.test(first.program) : SHOWS_FILES.test(intent.words.join(' ')))
    ? 'file'
    : 'record';
}

/** A tool's answer may repeat the text that it was given, such as the subject of an email. */
const unquoted = (sentence: string): string =>
  sentence.replace(/"[^"]*"?|`[^`]*`?|(?<!\w)'[^']*'|: .*/g, '');

function saysSo(output: string, intent: Intent | undefined): boolean {
  const text = plain(output);
  if (STARTS_WITH_ZERO_EXIT.test(text)) return false;
  const asked = askedBy(intent);
  const inJson = jsonSaysFailed(text, asked);
  if (inJson !== undefined) return inJson;
  const [start, end] = [text.slice(0, EDGE), text.slice(-EDGE)];
  if (PROGRAM_COMPLAINS.test(start)) return true;
  // A log that was read may start with anything.
  const showsLog = asked === 'file' && /\.(?:log|out|txt)\b/.test(intent?.script ?? '');
  if (!showsLog && STARTS_AS_AN_ERROR.some((pattern) => pattern.test(start))) return true;
  if (intent?.kind === 'action' || intent?.kind === 'edit') {
    const sentence = FIRST_SENTENCE.exec(start.split('\n', 1)[0] ?? '')?.[0] ?? '';
    if (intent.script === '' ? DECLINES.test(unquoted(sentence)) : ERROR_LINE.test(end))
      return true;
  }
  const isProse = intent?.kind === 'delegate' || intent?.kind === 'question';
  if (isProse || (asked === 'file' && intent?.script === '')) return false;
  // In what a command has read, only a line that the harness added is about the command itself.
  if (asked !== 'other') return EXIT_NOTE.test(start) || EXIT_NOTE.test(end);
  return NON_ZERO_EXIT.test(start) || NON_ZERO_EXIT.test(end);
}

/** A script ends as its last command does, which may only have filtered the output of the one that failed. */
function hidesItsExit({ commands }: Intent): boolean {
  const at = commands.findLastIndex((command) => /^(?:check|run|action)$/.test(effectOf(command)));
  return at !== -1 && commands.slice(at + 1).some(({ after }) => after !== '&&');
}

/** Not for a call that only read a log, or for a report that quotes a test run. */
const runsPrograms = (intent: Intent | undefined): boolean =>
  !intent || /^(?:check|run|action)$/.test(intent.kind);

export interface Verdict {
  readonly failed: boolean;
  readonly totals: string | undefined;
}

function failsAtZero(text: string, totals: readonly Totals[], intent: Intent | undefined): boolean {
  if (intent && hidesItsExit(intent) && totals.length === 0 && linesOf(text).some(isDiagnostic))
    return true;
  // `curl` ends well whenever it got an answer.
  const requests = intent?.commands.some(({ program }) => /^(?:curl|wget|https?)$/.test(program));
  return (
    requests === true &&
    (jsonSaysFailed(text.trim(), askedBy(intent)) ?? /^HTTP\/[\d.]+ [45]/.test(text))
  );
}

export function verdictOn(
  { text, exitCode, running }: CommandOutput,
  intent: Intent | undefined,
): Verdict {
  const all = runsPrograms(intent) ? totalsIn(linesOf(text)) : [];
  // A suite that ends well may have printed the totals of one that it runs as a test.
  const counted = exitCode === 0 && !(intent && hidesItsExit(intent)) ? all.slice(-1) : all;
  const totals = counted.findLast(({ failed }) => failed) ?? counted.at(-1);
  const hasEnded = running === undefined;
  const failed =
    Boolean(exitCode) ||
    (hasEnded &&
      (totals?.failed === true ||
        failsAtZero(text, all, intent) ||
        (exitCode === undefined && saysSo(text, intent))));
  return { failed, totals: totals?.text };
}

/** For one result by itself. A ledger also follows a process through the calls that poll it. */
export const hasFailed = (result: ResultPart, call: CallPart | undefined): boolean =>
  result.isError || verdictOn(outputOf(result), call && intentOf(call)).failed;
