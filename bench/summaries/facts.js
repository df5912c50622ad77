// Extracts the facts of a transcript that the next agent needs. docs/summary-quality.md states each rule.

import { hasSucceeded, isEdit, withoutBodies } from './calls.js';
import { firstWords, plain, wordsOf } from './words.js';

const WORDS = { request: 25, call: 12, error: 12, action: 8, subject: 6 };
/** A fact with fewer words than this could be found in a summary by chance. */
const FEWEST_WORDS = 3;
const REQUEST_SHARE = 0.8;

const NAMES_A_FAULT = /error|exception|fatal|fail|denied|not found|no such|timed out/i;
const SAYS_NOTHING =
  /^\W*(?:(?:Error: )?Exit code -?\d+|Script (?:failed|error:)|Wall time.*|Output:)?\s*$/;
const FILE_IN_A_COMMAND = /(?<![\w:/.@~-])[\w.@~-]*(?:\/[\w.@-]+)+\.[a-z]\w*/g;
const SED_SCRIPT = /(['"])[\d,]*s[/|#].*?\1/g;
const CHANGING_TOOL = /(?:^|__)(?:book|cancel|update(?!_plan)|send(?!_input)|transfer)_/;
const CHANGING_COMMAND = new RegExp(
  `^(?:\\w+=\\S* |sudo |python3? -m |uv )*(${[
    'git (?:-C \\S+ )?(?:commit|push|pull|merge|rebase|cherry-pick|revert|reset|checkout|switch|restore|stash(?! list| show))',
    'gh (?:pr|issue|release) (?:create|merge|close|comment|edit)',
    '(?:npm|pnpm|yarn|bun|pip3?|cargo|conda|apt|apt-get|brew|gem) (?:install|add|remove|uninstall|publish)',
    'docker push|kubectl (?:apply|delete)|terraform apply',
  ].join('|')})(?![\\w-])`,
);
const RUNS_TESTS = /test|jest|spec|tox|mocha/;
const TEST_COUNT = /\b[1-9]\d* (?:pass(?:ed|ing)?|fail(?:ed|ing)?)\b/g;

const oneLine = (text) => plain(text.slice(0, 400)).replace(/\s+/g, ' ').trim().slice(0, 160);
const factOf = (label, ...forms) => ({ label: oneLine(label), forms });

/** Removes duplicate facts. */
const distinct = (facts) => [
  ...new Map(facts.map((fact) => [JSON.stringify(fact.forms[0]), fact])).values(),
];

function requestOf({ text }) {
  const words = firstWords(text, WORDS.request);
  return words.length < FEWEST_WORDS ? [] : factOf(text, { words, share: REQUEST_SHARE });
}

const withoutRedirections = (command) => command.replace(/\d?>&\d|\d?> ?\/dev\/null/g, '');

const patchedFiles = ({ args }) =>
  args.flatMap(({ value }) =>
    Array.from(
      value.matchAll(/\*\*\* (?:Add|Update|Delete) File: (.+?)(?=\\n|$)/gm),
      ([, path]) => path,
    ),
  );

/** Returns the fact for a call: the command as typed, or the tool's name and its first string argument. */
export function callFact(call) {
  if (call.command) {
    const typed = withoutBodies(call.command)
      .replace(/^(?:\s*cd \S+ *(?:&&|;|\n))+/, '')
      // This `cat` only passed on a here-document, such as a commit's message.
      .replace(/\$\(cat\s*\)/g, '');
    const formOf = (command) => ({ words: firstWords(withoutRedirections(command), WORDS.call) });
    // When a command writes a file and then runs it, the second part alone also identifies the call.
    const run = formOf(/^\s*cat .*\n([^]*)/.exec(typed)?.[1] ?? '');
    return factOf(typed, ...(run.words.length > 1 ? [run] : []), formOf(typed));
  }
  const first =
    patchedFiles(call)[0] ??
    pathsIn(call)[0] ??
    call.args.find(({ value }) => /[\p{L}\p{N}]/u.test(value))?.value ??
    '';
  const name = call.name.split('__').at(-1);
  return factOf(`${name}(${first})`, {
    words: [...wordsOf(name), ...firstWords(first, WORDS.call)],
  });
}

/** Returns the fact for an error. The last line is preferred, as tracebacks and test runs end with their verdict. */
export function errorFact({ output }) {
  const lines = plain(output.replace(/<\/?tool_use_error>/g, ''))
    .split(/[\r\n]+/)
    .filter((line) => !SAYS_NOTHING.test(line) && /[\p{L}\p{N}]/u.test(line))
    .reverse();
  const faults = lines.filter(
    (line) => NAMES_A_FAULT.test(line) && firstWords(line, FEWEST_WORDS).length === FEWEST_WORDS,
  );
  const telling = faults.length > 0 ? faults : lines.slice(0, 1);
  const forms = telling.map((line) => ({ words: firstWords(line, WORDS.error) }));
  return forms.length === 0 ? [] : { label: oneLine(telling[0]), forms };
}

/** Returns the fact for a commit: its subject or its hash, since `git commit` alone does not identify it. */
function commitFact({ command, output }) {
  const [, hash, printed] = /^\[[^\]\n]* ([\da-f]{7,})\] (.+)/m.exec(output) ?? [];
  const typed = /\bcommit\b.*? -\w*m ?["'](?:\$\(cat <<.*\s+)?([^\n"]+)/.exec(command)?.[1];
  const subject = printed ?? typed ?? '';
  const words = ['commit', ...firstWords(subject, WORDS.subject)];
  return factOf(`git commit: ${subject}`, { words }, ...(hash ? [{ name: hash }] : []));
}

export function actionsOf(call) {
  if (!call.command) return CHANGING_TOOL.test(call.name) ? [callFact(call)] : [];
  return withoutRedirections(withoutBodies(call.command))
    .split(/&&|[;|\n]/)
    .map((command) => command.trim())
    .flatMap((command) => {
      const verb = CHANGING_COMMAND.exec(command)?.[1];
      if (!verb || /--(?:dry-run|help)\b/.test(command)) return [];
      if (verb.endsWith(' commit')) return commitFact(call);
      const typed = command.slice(command.indexOf(verb)).split('$(')[0];
      return factOf(typed, { words: firstWords(typed, WORDS.action) });
    });
}

const pathsIn = ({ args }) =>
  args.flatMap(({ name, value }) => (/(?:path|file_?name)$/i.test(name) ? value : []));

function fileFact(path, root) {
  const inRoot = root && path.startsWith(root) ? path.slice(root.length) : path;
  const [file, folder] = inRoot.split(/[\\/]/).filter(Boolean).reverse();
  return file ? factOf(inRoot.replace(/^[\\/]/, ''), { file, folder }) : [];
}

export const editedBy = (call) => [...patchedFiles(call), ...(isEdit(call) ? pathsIn(call) : [])];

export const namedBy = (call) => [
  ...pathsIn(call),
  ...(withoutBodies(call.command ?? '')
    .replace(SED_SCRIPT, '')
    .match(FILE_IN_A_COMMAND) ?? []),
];

export function changedPaths({ patch, calls }) {
  if (typeof patch !== 'string') return calls.filter(hasSucceeded).flatMap(editedBy);
  return Array.from(patch.matchAll(/^diff --git a\/.* b\/(.+)$/gm), ([, path]) => path);
}

/** Returns the last totals that a test runner printed. */
export function testResultOf({ command, output }) {
  if (!command || !RUNS_TESTS.test(withoutBodies(command))) return undefined;
  const text = plain(output);
  const [, ran, verdict] =
    [...text.matchAll(/^Ran (\d+) tests? in .*\s+(OK|FAILED.*)/gm)].at(-1) ?? [];
  if (verdict === 'OK') {
    const forms = ['ok', 'passed'].map((word) => ({ words: [ran, word], slack: 6 }));
    return factOf(`Ran ${ran} tests: OK`, ...forms);
  }
  if (verdict) return factOf(verdict, { words: wordsOf(verdict).slice(0, 3), slack: 2 });
  const counts = text
    .split('\n')
    .map((line) => line.match(TEST_COUNT))
    .findLast(Boolean);
  return counts && factOf(counts.join(', '), { words: wordsOf(counts.join(' ')), slack: 2 });
}

export function factsIn(transcript) {
  const { requests, calls, folder } = transcript;
  const failed = calls.filter((call) => call.failed);
  const files = (paths) => distinct(paths.flatMap((path) => fileFact(path, folder)));
  const lastTest = calls.findLast(testResultOf);
  return {
    requests: distinct(requests.flatMap(requestOf)),
    failedCalls: distinct(failed.map(callFact).filter(({ forms }) => forms[0].words.length > 0)),
    errorTexts: distinct(failed.flatMap(errorFact)),
    actions: distinct(calls.filter(hasSucceeded).flatMap(actionsOf)),
    changedFiles: files(changedPaths(transcript)),
    filePaths: files(calls.flatMap(namedBy)),
    lastTest: lastTest ? [testResultOf(lastTest)] : [],
  };
}
