// Finds the digests and checkpoints' notes that describe an entry. A hit in one of them names only that entry.

import type { Page, Session } from '#client';
import { offsetOfWords, partOf, wordsToFind } from './long-text.js';

const MAX_DESCRIPTIONS = 4;
const DESCRIPTIONS_CHARACTERS = 4000;
const PAGE_SIZE = 1000;

export interface Description {
  readonly kind: 'notes' | 'digest';
  readonly checkpoint?: string;
  readonly text: string;
}

async function* itemsOf<Item>(
  list: (query: { limit: number; cursor?: string }) => Promise<Page<Item>>,
): AsyncGenerator<Item> {
  let cursor: string | undefined;
  do {
    const { items, next } = await list({ limit: PAGE_SIZE, cursor });
    yield* items;
    cursor = next ?? undefined;
  } while (cursor !== undefined);
}

/** Returns the first few, or those with the most words of `find`. A long one is cut to the part that has the words. */
export async function descriptionsOf(
  session: Session,
  id: string,
  find: string,
): Promise<Description[]> {
  const all: Description[] = [];
  for await (const { name, entry, notes } of itemsOf((page) => session.checkpoints(page))) {
    if (entry === id && (notes ?? null) !== null)
      all.push({ kind: 'notes', checkpoint: name, text: JSON.stringify(notes) });
  }
  for await (const { describes, summary } of itemsOf((page) => session.jobs(page)))
    if (describes === id && summary !== null) all.push({ kind: 'digest', text: summary });

  const words = wordsToFind(find);
  const countIn = ({ text }: Description): number =>
    words.filter((word) => text.toLowerCase().includes(word)).length;
  const shown = all.sort((a, b) => countIn(b) - countIn(a)).slice(0, MAX_DESCRIPTIONS);
  const share = Math.floor(DESCRIPTIONS_CHARACTERS / shown.length);
  return shown.map((one) => {
    const offset = one.text.length > share ? offsetOfWords(one.text, find, 0, share) : 0;
    const { text, next } = partOf(one.text, offset, share);
    return { ...one, text: `${offset > 0 ? '…' : ''}${text}${next === undefined ? '' : '…'}` };
  });
}
