// Writes the ledger: the part of a summary that code extracts from the transcript, without a model.

import { estimateText } from '#formats';
import type { Fact, Facts, Kind } from './fact.js';
import { itemOf } from './items.js';
import { ALL_KINDS, KINDS, ROUND } from './kinds.js';
import { leftOutLine } from './left-out.js';
import { choose, candidatesOf, type Candidate } from './allocation.js';
import { ROOT, abbreviateRoot } from './root.js';

const HEADINGS = [...new Set(ALL_KINDS.map((kind) => KINDS[kind].heading))];

/** Token estimates of separate lines add up to about this multiple of the estimate for the whole text. */
const OVERESTIMATE = 1.1;

export interface LedgerText {
  readonly text: string;
  /** The facts that are shown, in order, each formatted without its bullet. */
  readonly items: readonly { readonly kind: Kind; readonly text: string }[];
  /** The "Left out" line of `text`, which counts the facts that are not shown. Empty if there is no such line. */
  readonly leftOut: string;
}

interface Limits {
  /** Limits the output to the budgeting rounds (see `ROUND`) that are lower than this number. */
  readonly before?: number;
  /** The least important facts, such as the results of reads, are added only while the text is within this many tokens. */
  readonly forExtras?: number;
}

export function listsOf(items: LedgerText['items']): string[] {
  return HEADINGS.flatMap((heading) => {
    const listed = items.filter(({ kind }) => KINDS[kind].heading === heading);
    return listed.length > 0 ? [heading, ...listed.map(({ text }) => `- ${text}`)] : [];
  });
}

/** The lists of facts in a summary. It ranks the facts once, and can then write them within any size up to `budget`. */
export class Ledger {
  private readonly facts: readonly Fact[];
  private readonly candidates: readonly Candidate[];

  constructor(
    private readonly found: Facts,
    budget: number,
    private readonly root?: string,
  ) {
    this.facts = root === undefined ? found.all : abbreviateRoot(found.all, root);
    this.candidates = candidatesOf(this.facts, budget);
  }

  within(tokens: number, { before = Infinity, forExtras = tokens }: Limits = {}): LedgerText {
    const candidates = this.candidates.filter(({ size }) => size.round < before);
    // The true size is known only once the facts are chosen, so the room shrinks until they fit.
    for (let room = tokens * OVERESTIMATE; room > 0;) {
      const roomForExtras = Math.min(room, forExtras);
      const { chosen, spent } = choose(candidates, ({ size }) =>
        size.round >= ROUND.extras ? roomForExtras : room,
      );
      const page = this.page(chosen);
      const excess = estimateText(page.text) - tokens;
      if (excess <= 0) return page;
      room = spent - excess;
    }
    const bare = this.page(new Map());
    return estimateText(bare.text) <= tokens ? bare : { text: '', items: [], leftOut: '' };
  }

  private page(chosen: ReadonlyMap<Fact, Candidate>): LedgerText {
    const shown = this.facts.flatMap((fact) => chosen.get(fact) ?? []);
    const files = shown.map(({ fact }) => fact).filter(({ kind }) => kind === 'changedFile');
    const namesOf = new Map(files.map((file) => [file, [] as string[]]));
    const otherNames: string[] = [];
    for (const name of chosen.keys()) {
      if (name.kind !== 'name') continue;
      // A function or class name is listed under a changed file. If several branches changed that file, use the name's branch.
      const listed = files.filter(({ text }) => text === name.file);
      const file =
        listed.length === 1 ? listed[0] : listed.find(({ branch }) => branch === name.branch);
      ((file && namesOf.get(file)) ?? otherNames).push(name.text);
    }

    const items = shown
      .filter(({ fact }) => fact.kind !== 'name')
      .map(({ fact, size }) => ({ kind: fact.kind, text: itemOf(fact, size, namesOf.get(fact)) }));
    if (otherNames.length > 0) items.push({ kind: 'name', text: otherNames.join(', ') });

    const missing = this.facts
      .filter((fact) => !chosen.has(fact))
      .map(({ kind }) => [kind, 1] as const);
    const leftOut = leftOutLine([...this.found.leftOut, ...missing]);
    const lists = listsOf(items);
    const namesRoot = this.root !== undefined && lists.some((line) => line.includes(ROOT));
    const lines = [...lists, namesRoot ? `${ROOT} is ${this.root}` : '', leftOut];
    return { text: lines.filter(Boolean).join('\n').toWellFormed(), items, leftOut };
  }
}
