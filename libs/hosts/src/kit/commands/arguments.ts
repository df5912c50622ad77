// Reads a command that was typed into a chat, where no shell has split it and a phone may have
// turned its quotes and hyphens into typographic ones.

import type { NoteOptions } from '#terminal';

export interface Arguments extends Omit<NoteOptions, 'notes'> {
  /** The command's one argument, or '' if it takes none. */
  readonly name: string;
  readonly session?: string;
  readonly from?: string;
  readonly overwrite?: boolean;
  readonly summarize?: boolean;
}

const KINDS = new Map<string, 'flag' | 'word' | 'text' | 'texts'>([
  ['overwrite', 'flag'],
  ['summarize', 'flag'],
  ['session', 'word'],
  ['from', 'word'],
  ['task', 'text'],
  ['next', 'text'],
  ['progress', 'texts'],
  ['blocker', 'texts'],
  ['decision', 'texts'],
  ['file', 'texts'],
]);

/** An option, a quoted text or a word. A quote ends only before a space, so an apostrophe ends none. */
const TOKEN =
  /(?:--|—)(?<option>[a-z][a-z-]*)(?:=|(?=\s|$))|["“”„](?<double>.*?)(?<!\\)["“”](?=\s|$)|['‘](?<single>.*?)['’](?=\s|$)|\S+/gsu;

interface Word {
  readonly typed: string;
  readonly unquoted: string;
}

/** Quotes round a whole value are taken off. Those inside a note belong to it. */
const valueOf = (words: readonly Word[]): string =>
  words.map((word) => (words.length > 1 ? word.typed : word.unquoted)).join(' ');

/** The words before the first option, and then each option with the words after it. */
function split(text: string): { option?: string; words: Word[] }[] {
  const groups: ReturnType<typeof split> = [{ words: [] }];
  for (const { 0: word, groups: found = {} } of text.matchAll(TOKEN)) {
    const { option, double, single } = found as Partial<Record<string, string>>;
    if (option === undefined)
      groups
        .at(-1)
        ?.words.push({ typed: word, unquoted: double?.replaceAll('\\"', '"') ?? single ?? word });
    else groups.push({ option, words: [] });
  }
  return groups;
}

/**
 * Undefined if the text does not fit the usage, which shows whether there is an argument, and which
 * options. A note needs no quotes: it goes on until the next option.
 */
export function argumentsIn(text: string, usage: string): Arguments | undefined {
  const names: Word[] = [];
  const values: Record<string, boolean | string | string[]> = {};
  for (const { option, words } of split(text)) {
    if (option === undefined) {
      names.push(...words);
      continue;
    }
    const kind = KINDS.get(option);
    if (!kind || !usage.includes(`[--${option}`)) return undefined;
    const taken = words.splice(0, { flag: 0, word: 1, text: Infinity, texts: Infinity }[kind]);
    if (kind !== 'flag' && taken.length === 0) return undefined;
    const [earlier, value] = [values[option], valueOf(taken)];
    if (kind === 'texts') values[option] = [...(Array.isArray(earlier) ? earlier : []), value];
    else values[option] = kind === 'flag' || value;
    names.push(...words);
  }
  const takesName = /^\w+ \w+ [A-Z]/.test(usage);
  return names.length === (takesName ? 1 : 0) ? { ...values, name: valueOf(names) } : undefined;
}
