// Classifies calls to tools other than shells, by the tool's name and arguments.

import type { Fields } from '#formats';
import { wordSet } from '../collections.js';
import { stringsIn } from './arguments.js';
import { writesSql, type Effect } from './shell/effects.js';

/**
 * - `read` only looks, `edit` only writes files, and `check` tests, builds or lints.
 * - `run` is any other program, which may or may not change something.
 * - `action` changes the world and must not be repeated, or is a tool that does not say that it only reads.
 * - `plan` is the agent's own bookkeeping, `delegate` is a sub-agent, and `question` asks the user.
 */
export type StepKind = Effect | 'plan' | 'delegate' | 'question';

/** Known tools. Each pattern is matched against the words of the tool's name, joined by spaces. */
const BY_NAME: readonly (readonly [RegExp, StepKind])[] = [
  [
    /^(?:todo ?(?:write|read)|(?:write|update|read|manage) (?:todos?|todo list)|update plan|task (?:create|update|list|get|tracker)|tool search|(?:enter|exit) plan mode|switch mode|skill|sleep|wait|report intent|(?:close|resume) agent|attempt completion|finish|condense)$/,
    'plan',
  ],
  [
    /^(?:task|agent|new task|(?:spawn|wait|run|use|call|dispatch) (?:sub ?)?agents?|sub ?agent|sessions spawn|delegate\b.*)$/,
    'delegate',
  ],
  [/^(?:ask(?: (?:user|human|followup|question)\b.*)?|request user input|question)$/, 'question'],
  [
    /^(?:i?python\d?|js|javascript|node|repl|exec|write stdin|kill (?:shell|bash)|task stop|code (?:interpreter|execution)|(?:run|execute) (?:i?python|code|script|js)\b.*)$/,
    'run',
  ],
  [
    /^(?:(?:run|execute) )?(?:unit )?(?:tests?|pytest|lint(?:er)?|build|typecheck|benchmarks?)(?: suite)?$/,
    'check',
  ],
  [/^(?:bash|task) output$/, 'read'],
];
const READS =
  wordSet(`get list ls find search read view show fetch query lookup look describe grep glob cat
  think thinking calculate calculator compute count check inspect retrieve browse preview validate verify
  estimate compare analyze analyse explain screenshot snapshot status info diff log logs history
  diagnostics lsp websearch webfetch codesearch resolve navigate scroll hover wait`);
/** Verbs that change something. A name's first verb decides, so `update_search_index` is not taken for a search. */
const ACTS =
  wordSet(`create add update set put post patch delete remove clear reset send reply cancel book
  reserve order pay charge refund transfer submit publish deploy install run execute start stop restart
  write edit save store insert append upload move rename copy mark modify change apply approve reject close
  merge push commit assign invite subscribe unsubscribe enable disable archive share sync import rebuild
  refresh purge record schedule grant revoke exchange return click type fill`);
/** Verbs that are also nouns, as in `order_status`. They are ignored when the name also has a verb that reads. */
const ALSO_NOUNS = wordSet(
  'order book store record schedule commit transfer refund run post return exchange',
);
/** Matches names that have a verb for reading but still change something, such as `check_in` or `log_event`. */
const ACTS_DESPITE_VERB =
  /\b(?:check (?:in|out)|replace)\b| (?:send|create|delete|cancel)$|^(?:log|resolve) (?!library)/;

function onlyReads(words: readonly string[]): boolean {
  if (ACTS_DESPITE_VERB.test(words.join(' '))) return false;
  if (words.some((word, at) => ACTS.has(word) && /^(?:and|or)$/.test(words[at - 1] ?? '')))
    return false;
  const verb = words.find((word) => READS.has(word) || (ACTS.has(word) && !ALSO_NOUNS.has(word)));
  return verb !== undefined && READS.has(verb);
}

export function kindOfTool(words: readonly string[], fields: Fields): StepKind {
  const name = words.join(' ');
  const known = BY_NAME.find(([pattern]) => pattern.test(name))?.[1];
  if (known) return known;
  const [statement = ''] = stringsIn(fields.sql ?? fields.query ?? fields.statement);
  if (!words.includes('search') && (writesSql(statement) || /^\s*mutation\b/.test(statement)))
    return 'action';
  if (/^\s*(?:select|with|explain|pragma)\s/i.test(statement)) return 'read';
  const [method = ''] = stringsIn(fields.method);
  if (/^(?:POST|PUT|PATCH|DELETE)$/i.test(method)) return 'action';
  const reads = /^(?:GET|HEAD)$/i.test(method) || name === 'open' || name === 'open file';
  return reads || onlyReads(words) ? 'read' : 'action';
}
