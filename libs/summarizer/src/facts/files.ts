// Lists each file that was changed or read, once.

import type { Step } from '../calls/steps.js';
import type { Fact } from '../ledger/fact.js';

const NEW_TEXT = 'New text: ';
const MAX_EDITS_SHOWN = 4;
const MAX_CHARACTERS_READ = 4000;
/** A path that was only looked at, and that has no file extension, is usually a folder. */
const HAS_EXTENSION = /\.\w{1,12}$/;
const TEMPORARY = /^\/tmp\/[^/]+$|\.log$/;
const BOILERPLATE =
  /^\s*(?:#!|(?:import|from|use|using|require|package|#include)\b|[^\p{L}\p{N}]*$)/u;

/** The lines that an edit added, without imports and lone brackets. */
function newTextOf(written: string, replaced = ''): string {
  const had = new Set(replaced.split('\n').map((line) => line.trim()));
  const added = written
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => !had.has(line));
  const useful = added.filter((line) => !BOILERPLATE.test(line));
  return (useful.length > 0 ? useful : added).join(' ').trim().slice(0, MAX_CHARACTERS_READ);
}

export const undoesEdits = ({ text }: Step): boolean =>
  /\bgit (?:checkout|restore|reset|stash)\b/.test(text);

/** Returns a fact for each file that a call used. An empty `detail` means that the file was deleted or reverted. */
export const fileFactsOf = (step: Step): Fact[] =>
  step.files.map(({ path, change, written, replaced }) => {
    if (!change) return { kind: 'seenFile', text: path };
    const isGone = change === 'deleted' || undoesEdits(step);
    const added = written && newTextOf(written, replaced);
    return {
      kind: 'changedFile',
      text: path,
      note: change,
      detail: added ? NEW_TEXT + added : isGone ? '' : undefined,
    };
  });

/** Drops the uses of files whose folder was deleted afterwards. */
function dropDeleted(uses: readonly Fact[]): Fact[] {
  const deletedAt = new Map(
    uses.flatMap(({ text, note }, at) =>
      note === 'deleted' ? [[text.replace(/\/$/, ''), at]] : [],
    ),
  );
  return uses.filter(({ text }, at) =>
    Array.from(text.matchAll(/\/(?!$)/g)).every(
      ({ index }) => (deletedAt.get(text.slice(0, index)) ?? -1) < at,
    ),
  );
}

/** Merges the facts about each use of a file into one fact for each file. Changed files come first. */
export function distinctFiles(all: readonly Fact[], expandPath: (path: string) => string): Fact[] {
  const uses = dropDeleted(all);
  const changed = new Map<string, { last: Fact; texts: string[] }>();
  for (const use of uses.filter(({ kind }) => kind === 'changedFile')) {
    const path = expandPath(use.text);
    const earlier = use.detail === '' ? [] : (changed.get(path)?.texts ?? []);
    const texts = use.detail ? [use.detail.replace(NEW_TEXT, ''), ...earlier] : earlier;
    changed.set(path, { last: use, texts: texts.slice(0, MAX_EDITS_SHOWN) });
  }
  const seen = new Set(
    uses
      .map(({ text }) => expandPath(text))
      .filter((path) => !changed.has(path) && HAS_EXTENSION.test(path)),
  );
  return [
    ...Array.from(changed, ([path, { last, texts }]): Fact => ({
      ...last,
      text: path,
      detail: texts.length > 0 ? NEW_TEXT + [...new Set(texts)].join(' … ') : undefined,
      priority: -Number(last.note === 'deleted') - Number(TEMPORARY.test(path)),
    })),
    ...Array.from(seen, (path): Fact => ({
      kind: 'seenFile',
      text: path,
      priority: Number(path.includes('/')),
    })),
  ];
}
