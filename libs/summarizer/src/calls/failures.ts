// Decides from a tool's output whether the call failed, because many formats have no error flag.

import {
  commandOutputOf,
  textOf,
  type CallPart,
  type CommandOutput,
  type ResultPart,
} from '#formats';
import { stripColors } from '../text.js';
import { isDiagnostic, linesOf } from './error-lines.js';
import { intentOf, type Intent } from './intent.js';
import { jsonSaysFailed, type Target } from './outcomes/json-results.js';
import { totalsIn, type Totals } from './outcomes/totals.js';
import { effectOf, HTTP_CLIENTS } from './shell/effects.js';
import { REJECTED_EDIT } from './text-actions/observations.js';

/** Only this many characters at each end of an output are searched. The middle is usually a file's or page's text. */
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
/** Matches a sentence in which a tool says that it did not make the requested change. */
const DECLINES =
  /^(?:sorry|unfortunately|invalid)\b|\b(?:(?:could|can|did|does|do|was|is|are) ?(?:not|n['’]t) (?!be undone)|can['’]t |unable to|not (?:found|allowed|permitted|possible|available|enough)|no match|no such|insufficient)/i;
const FIRST_SENTENCE = /^[^{[].{0,200}?(?:[.!](?= |$)|$)/m;
const ERROR_LINE = /^(?:error|fatal): /m;
const SHELL_ERROR =
  /^[\w./-]+: .{0,200}(?:command not found|No such file or directory|Permission denied)/;
const EXIT_LINE = /^Exit code:? (-?\d+)(?:\r?\n|$)/;
const STARTS_WITH_ZERO_EXIT = /^(?:process )?exit(?:ed with)? code:? 0\b/i;
const NON_ZERO_EXIT =
  /\b(?:exit(?:ed)?(?: with)?[ _]?(?:code|status)|return ?code)["':=> ]{1,4}-?[1-9]/i;
const EXIT_NOTE =
  /^[[(<]?(?:(?:the )?(?:command|process) (?:exited|failed|finished) with (?:exit )?|exit[ _]?|return ?)(?:code|status)[:=> ]{1,3}-?[1-9]/im;
const SHOWS_FILES = /^(?:read|view|open|grep|glob|cat)(?: files?)?$/;
const RUNS_PROGRAM = /^(?:check|run|action)$/;
const PRINTS_FILES = /^(?:cat|nl|head|tail|sed|jq)$/;

/** Returns a tool result's text and exit code, without the header or JSON that the agent's runtime wraps them in. */
export function outputOf({ parts }: ResultPart): CommandOutput {
  const output = commandOutputOf(textOf(parts));
  const [line, digits] = (output.exitCode === undefined && EXIT_LINE.exec(output.text)) || [];
  return line ? { text: output.text.slice(line.length), exitCode: Number(digits) } : output;
}

function targetOf(intent: Intent | undefined): Target {
  if (intent?.kind !== 'read') return 'other';
  const first = intent.commands.find(({ program }) => program !== 'cd');
  return (first ? PRINTS_FILES.test(first.program) : SHOWS_FILES.test(intent.words.join(' ')))
    ? 'file'
    : 'record';
}

/** Removes quoted text, because a tool's answer may repeat its input, such as the subject of an email. */
const unquoted = (sentence: string): string =>
  sentence.replace(/"[^"]*"?|`[^`]*`?|(?<!\w)'[^']*'|: .*/g, '');

function textSaysFailed(output: string, intent: Intent | undefined): boolean {
  const text = stripColors(output);
  if (STARTS_WITH_ZERO_EXIT.test(text)) return false;
  const target = targetOf(intent);
  const inJson = jsonSaysFailed(text, target);
  if (inJson !== undefined) return inJson;
  const [start, end] = [text.slice(0, EDGE), text.slice(-EDGE)];
  if (SHELL_ERROR.test(start)) return true;
  // A log file that the call only printed may itself start with an error message.
  const showsLog = target === 'file' && /\.(?:log|out|txt)\b/.test(intent?.script ?? '');
  if (!showsLog && STARTS_AS_AN_ERROR.some((pattern) => pattern.test(start))) return true;
  if (intent?.kind === 'action' || intent?.kind === 'edit') {
    const sentence = FIRST_SENTENCE.exec(start.split('\n', 1)[0] ?? '')?.[0] ?? '';
    if (intent.script === '' ? DECLINES.test(unquoted(sentence)) : ERROR_LINE.test(end))
      return true;
  }
  const isProse = intent?.kind === 'delegate' || intent?.kind === 'question';
  if (isProse || (target === 'file' && intent?.script === '')) return false;
  // A command that only reads may print text about any exit code, so only a status line added by the runtime counts.
  if (target !== 'other') return EXIT_NOTE.test(start) || EXIT_NOTE.test(end);
  return NON_ZERO_EXIT.test(start) || NON_ZERO_EXIT.test(end);
}

/** Whether a later command may mask the exit code of the main one, as in `npm test | tail`. */
function masksExitCode({ commands }: Intent): boolean {
  const at = commands.findLastIndex((command) => RUNS_PROGRAM.test(effectOf(command)));
  return at !== -1 && commands.slice(at + 1).some(({ after }) => after !== '&&');
}

/** Whether the call runs a program. Other calls, such as reading a file, can only quote the output of a test run. */
const runsPrograms = (intent: Intent | undefined): boolean =>
  !intent || RUNS_PROGRAM.test(intent.kind);

export interface Verdict {
  readonly failed: boolean;
  readonly totals: string | undefined;
}

/** Detects failures that the exit code does not show: a masked exit code, or an HTTP error. */
function failsAnyway(text: string, totals: readonly Totals[], intent: Intent | undefined): boolean {
  if (intent && masksExitCode(intent) && totals.length === 0 && linesOf(text).some(isDiagnostic))
    return true;
  // `curl` exits with 0 whenever it gets a response, even an error.
  const requests = intent?.commands.some(({ program }) => HTTP_CLIENTS.test(program));
  return (
    requests === true &&
    (jsonSaysFailed(text.trim(), targetOf(intent)) ?? /^HTTP\/[\d.]+ [45]/.test(text))
  );
}

export function verdictOn(
  { text, exitCode, running }: CommandOutput,
  intent: Intent | undefined,
): Verdict {
  const all = runsPrograms(intent) ? totalsIn(linesOf(text)) : [];
  // If the command really exited with 0, use only the last test totals: earlier ones may come from a nested, failing run.
  const counted = exitCode === 0 && !(intent && masksExitCode(intent)) ? all.slice(-1) : all;
  const totals = counted.findLast(({ failed }) => failed) ?? counted.at(-1);
  const hasEnded = running === undefined;
  const failed =
    Boolean(exitCode) ||
    (hasEnded &&
      (totals?.failed === true ||
        failsAnyway(text, all, intent) ||
        (exitCode === undefined && textSaysFailed(text, intent))));
  return { failed, totals: totals?.text };
}

/** Whether one tool result reports a failure. Later calls that poll a background process are not taken into account. */
export const hasFailed = (result: ResultPart, call: CallPart | undefined): boolean =>
  result.isError || verdictOn(outputOf(result), call && intentOf(call)).failed;
