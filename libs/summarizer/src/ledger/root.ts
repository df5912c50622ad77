// Shortens paths by writing the project's folder once, as `$ROOT`.

import { addToCount } from '../collections.js';
import type { Fact } from './fact.js';

export const ROOT = '$ROOT';
export const ROOT_LINE = /^\$ROOT is (.+)$/m;

const ABSOLUTE_PATH = /(?<![\w:/.$~-])(?:(?:\/[\w.@+~-]+){2,}|[A-Z]:(?:\\[\w.@+~-]+){2,})/g;
/** Matches folders such as `src`. They are never made part of `$ROOT`, so paths stay recognisable within the project. */
const INSIDE_A_PROJECT =
  /^(?:src|libs?|apps?|packages|crates|cmd|pkg|internal|tests?|spec|docs?|scripts|config|assets|public|frontend|backend|client|server|web|node_modules)$/;
const MIN_LENGTH = 16;
const MIN_USES = 3;
const MAX_DEPTH = 12;

/** Whether a fact's paths may be shortened to `$ROOT`. The user's prompts are quoted as typed, so theirs may not. */
const usesRoot = ({ kind }: Fact): boolean => kind !== 'request' && kind !== 'task';

/** Finds the deepest folder that contains most of the facts' paths. Returns undefined if naming it saves little. */
export function rootOf(facts: readonly Fact[]): string | undefined {
  if (facts.some(({ text, detail }) => text.includes(ROOT) || detail?.includes(ROOT)))
    return undefined;
  const uses = new Map<string, number>();
  for (const { text } of facts.filter(usesRoot)) {
    for (const [path] of text.matchAll(ABSOLUTE_PATH)) {
      const [drive = '', ...names] = path.split(/[/\\]/, MAX_DEPTH);
      let folder = drive;
      for (const name of names.slice(0, names.at(-1)?.includes('.') ? -1 : undefined)) {
        if (folder.length >= MIN_LENGTH && INSIDE_A_PROJECT.test(name)) break;
        folder += (drive ? '\\' : '/') + name;
        if (folder.length >= MIN_LENGTH) addToCount(uses, folder);
      }
    }
  }
  const most = [...uses.values()].reduce((a, b) => Math.max(a, b), 0);
  return [...uses]
    .filter(([, count]) => count >= Math.max(MIN_USES, most * 0.8))
    .sort(([a], [b]) => b.length - a.length)[0]?.[0];
}

export function mapFactTexts(fact: Fact, replace: (text: string) => string): Fact {
  if (!usesRoot(fact)) return fact;
  const { text, detail, note, file } = fact;
  return {
    ...fact,
    text: replace(text),
    detail: detail && replace(detail),
    note: note && replace(note),
    file: file && replace(file),
  };
}

export function abbreviateRoot(facts: readonly Fact[], root: string): Fact[] {
  const asWholeFolder = new RegExp(
    `(?<![\\w/.-])${root.replace(/[.+\\]/g, '\\$&')}(?![\\w.@+~-])`,
    'g',
  );
  return facts.map((fact) => mapFactTexts(fact, (text) => text.replace(asWholeFolder, () => ROOT)));
}
