// Finds the identifiers that the agent introduced. The next agent cannot guess them, and needs them to search the code.

import type { Step } from '../calls/steps.js';
import type { Fact } from '../ledger/fact.js';

/** Matches an identifier. A hyphenated one counts only where it cannot be prose, as after a quote or in a flag. */
const WORD = /(?<=["'`.#]|--)[a-z][a-z\d]*(?:-[a-z\d]+)+(?![\w-])|\b[A-Za-z_]\w*/g;
const COMPOUND = /[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}|[A-Za-z\d][_-][A-Za-z\d]|^_+[a-z]/;
const DECLARATION =
  /^([ \t]*)((?:(?:export|default|pub(?:\(crate\))?|public|private|protected|static|abstract|async|final|readonly) )*)(?:(?:function\*?|def[a-z]*|fn|func(?: \([^)\n]{1,80}\))?|class|interface|type|enum|struct|trait|module|object|(const|let|var|val)|CREATE (?:TABLE|INDEX|VIEW)(?: IF NOT EXISTS)?) +([A-Za-z_]\w*)|([A-Za-z_]\w{0,59})\b(?:\([^()\n]{0,200}\)(?:: [^\n{]{1,80})? \{$|(?<=^[A-Z_][A-Z\d_]+) = ))/gm;
const KEYWORD =
  /^(?:if|for|while|switch|catch|function|constructor|return|main|setUp|tearDown|__\w+__)$/;
const TEST_NAME = /^test[_A-Z]|^Test[A-Z]|Tests?(?:Case)?$/;
const PROSE_FILE = /\.(?:md|mdx|rst|txt)$/i;
const [SHORTEST, LONGEST] = [4, 60];
/** An identifier with a lower priority than this is listed only after the others: the agent hardly used it. */
const MINOR = 4;

interface Use {
  /** Set when the name appeared in no tool output or replaced text before the agent wrote it. */
  isNew: boolean;
  /** 2 for a declaration that other code can refer to, 1 for a local variable, and 0 if the name was only used. */
  declared: number;
  file?: string;
  readonly files: Set<string>;
  times: number;
  /** How far through the tool calls the identifier was last written, from 0 (the start) to 1 (the last call). */
  latest: number;
}

const wordsOfCode = (text: string): string[] =>
  (text.match(WORD) ?? []).filter(({ length }) => length >= SHORTEST && length <= LONGEST);

export const namesIn = (text: string): string[] =>
  wordsOfCode(text).filter((word) => COMPOUND.test(word));

function declaredIn(code: string): Map<string, number> {
  const declared = new Map<string, number>();
  for (const [, indent, modifiers, variable, named, bare] of code.matchAll(DECLARATION)) {
    const name = named ?? bare ?? '';
    const isLocal = variable !== undefined && indent !== '' && modifiers === '';
    if (!KEYWORD.test(name) && (!isLocal || COMPOUND.test(name)))
      declared.set(name, isLocal ? 1 : 2);
  }
  return declared;
}

function usesIn(steps: readonly Step[]): Map<string, Use> {
  const known = new Set<string>();
  const uses = new Map<string, Use>();

  function write(text: string, latest: number, file: string): void {
    const declared = PROSE_FILE.test(file) ? undefined : declaredIn(text);
    for (const name of wordsOfCode(text)) {
      if (!COMPOUND.test(name) && !declared?.has(name)) continue;
      const use = uses.get(name) ?? {
        isNew: !known.has(name),
        declared: 0,
        files: new Set(),
        times: 0,
        latest,
      };
      const declares = declared?.get(name) ?? 0;
      if (declares > use.declared || (use.isNew && use.file === undefined)) use.file = file;
      use.files.add(file);
      uses.set(name, {
        ...use,
        declared: Math.max(use.declared, declares),
        times: use.times + 1,
        latest,
      });
    }
  }

  for (const [at, { files, output = '' }] of steps.entries()) {
    const latest = (at + 1) / steps.length;
    for (const { path, change, written, replaced = '' } of files) {
      for (const word of wordsOfCode(replaced)) known.add(word);
      if (change && written) write(written, latest, path);
    }
    for (const word of wordsOfCode(output)) known.add(word);
  }
  return uses;
}

/** Ranks the identifiers that the agent wrote or searched for by likely usefulness. `said` has the prompts and replies. */
export function nameFactsOf(steps: readonly Step[], said: readonly string[]): Fact[] {
  const spoken = new Set(said.flatMap(wordsOfCode));
  const searched = new Set(steps.flatMap((step) => step.searched ?? []).flatMap(wordsOfCode));
  const inErrors = new Set(
    steps.flatMap(({ failed, output = '' }) => (failed ? namesIn(output) : [])),
  );
  const deleted = new Map(
    steps.flatMap(({ files }) =>
      files.flatMap(({ path, change }) => (change ? [[path, change === 'deleted']] : [])),
    ),
  );

  const written = [...usesIn(steps)].map(([name, use]): Fact => {
    const { isNew, declared, file, files, times, latest } = use;
    const isGone = [...files].every((path) => deleted.get(path));
    const isIntroduced = (isNew || declared === 2) && !deleted.get(file ?? '');
    const attention = 2 * Number(spoken.has(name)) + 2 * Number(searched.has(name));
    const priority =
      3 * Number(isNew) +
      1.5 * declared +
      attention +
      Number(files.size > 1) +
      Number(inErrors.has(name)) / 2 +
      Math.min(2, Math.log2(times) * 0.7) +
      2 * latest -
      2 * Number(TEST_NAME.test(name)) -
      2 * Number(!COMPOUND.test(name)) -
      3 * Number(isGone);
    return { kind: 'name', text: name, file: isIntroduced ? file : undefined, priority };
  });
  const lookedFor = [...searched]
    .filter((name) => COMPOUND.test(name))
    .map((text): Fact => ({ kind: 'name', text, priority: 2 + Number(spoken.has(text)) }));
  return [...written, ...lookedFor];
}

/** Keeps each name once, with its highest priority and the first file known to have introduced it. */
export function distinctNames(
  names: readonly Fact[],
  expandPath: (path: string) => string,
): Fact[] {
  const distinct = new Map<string, Fact>();
  for (const fact of names) {
    const { file = fact.file && expandPath(fact.file), priority = -Infinity } =
      distinct.get(fact.text) ?? {};
    distinct.set(fact.text, { ...fact, file, priority: Math.max(priority, fact.priority ?? 0) });
  }
  return Array.from(distinct.values(), (fact) => ({
    ...fact,
    isMinor: (fact.priority ?? 0) < MINOR,
  }));
}
