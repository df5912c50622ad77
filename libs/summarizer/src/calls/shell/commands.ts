// Lists the programs that a shell script runs, without leading keywords and launchers such as `sudo`.

import { posix } from 'node:path';
import { wordSet } from '../../collections.js';
import { parseShell, type SimpleCommand } from './syntax.js';

export interface Command extends Omit<SimpleCommand, 'words'> {
  /** The program's name without its folder. Empty if the command only redirects or sets a variable. */
  readonly program: string;
  /** The program as it was typed, including any folder. */
  readonly path: string;
  readonly args: readonly string[];
  /** The working folder after the script's earlier `cd` commands. Empty for the folder in which the script started. */
  readonly folder: string;
}

const KEYWORDS = wordSet('if then elif else fi while until do done esac ! { }');
const LAUNCHERS = wordSet(
  'sudo env time timeout nohup nice exec xargs npx bunx uvx stdbuf xvfb-run',
);
const RUNNERS =
  /^(?:(?:uv|poetry|pipenv|pdm|hatch|conda) run|(?:bundle|pnpm|npm|yarn) (?:exec|dlx))$/;
/** Matches the options of launchers that are followed by a value. */
const TAKES_VALUE = /^(?:-[unIPk]|--(?:with|name|project|package|python))$/;
const ASSIGNMENT = /^([A-Za-z_]\w*)=/;
export const SHELLS = /^(?:(?:ba|z|da|k)?sh|pwsh|powershell(?:\.exe)?)$/;
export const INLINE_FLAG = /^-(?:[a-z]{0,3}c|Command)$/;
const MAX_DEPTH = 3;
const LONGEST_PATH = 300;

export const operandsOf = (args: readonly string[]): string[] =>
  args.filter((arg) => arg !== '' && !arg.startsWith('-'));

export const inFolder = (folder: string, path: string): string =>
  posix.normalize(/^(?:[/~$]|[A-Za-z]:)/.test(path) ? path : posix.join(folder, path));

function withoutLaunchers(words: readonly string[]): string[] {
  let [at, isLaunched] = [0, false];
  for (; at < words.length; at++) {
    const [word = '', next = ''] = words.slice(at, at + 2);
    const isPython = /(?:^|\/)python[\d.]*$/.test(word);
    if (RUNNERS.test(`${word} ${next}`) || (isPython && next === '-m'))
      [at, isLaunched] = [at + 1, true];
    else if (LAUNCHERS.has(word)) isLaunched = true;
    else if (isLaunched && TAKES_VALUE.test(word)) at++;
    else if (isLaunched && /^(?:-|\d+[smh]?$)/.test(word)) continue;
    else if (!KEYWORDS.has(word) && !ASSIGNMENT.test(word)) break;
  }
  return words.slice(at);
}

export function commandsIn(script: string, startFolder = '', depth = 0): Command[] {
  let folder = startFolder;
  const variables = new Map<string, string>();
  const expanded = (word: string): string =>
    word.replace(/^\$\{?(\w+)\}?/, (whole, name: string) => variables.get(name) ?? whole);

  return parseShell(script).commands.flatMap(({ words, outputs, ...rest }): Command[] => {
    const [assignment, name] = ASSIGNMENT.exec(words.at(-1) ?? '') ?? [];
    const value = assignment && words.at(-1)?.slice(assignment.length);
    if (name && value && value.length <= LONGEST_PATH) variables.set(name, value);

    const [path = '', ...args] = withoutLaunchers(words).map(expanded);
    const program = posix.basename(path);
    const command = { ...rest, program, path, args, folder, outputs: outputs.map(expanded) };
    if (program === 'cd' || program === 'pushd') {
      const target = inFolder(folder, operandsOf(args)[0] ?? '~');
      folder = args[0] === '-' || target.length > LONGEST_PATH ? startFolder : target;
    }
    const flag = args.findIndex((arg) => INLINE_FLAG.test(arg));
    const inner = flag === -1 ? rest.input : args[flag + 1];
    return SHELLS.test(program) && inner && depth < MAX_DEPTH
      ? commandsIn(inner, folder, depth + 1)
      : [command];
  });
}
