// Decides which facts fit in a token budget, and at what length.

import { estimateText } from '#formats';
import type { Fact, Kind } from './fact.js';
import { itemOf } from './items.js';
import { ALL_KINDS, KINDS, type Size } from './kinds.js';

/** The option of showing one fact at one size. */
export interface Offer {
  readonly fact: Fact;
  readonly size: Size;
  readonly tokens: number;
  /** Candidates are taken in ascending order of rank. The integer part of a rank is the round. */
  readonly turn: number;
}

/** Includes the item's leading separator, so that the estimates of the items add up to at least that of the whole. */
const tokensOf = (fact: Fact, size: Size): number =>
  estimateText(fact.kind === 'name' ? `, ${fact.text}` : `\n- ${itemOf(fact, size)}`);

/** Orders the facts that could fit, alternating between branches so that a busy one cannot crowd out the others. */
function inTurns(facts: readonly Fact[], shortest: Size, budget: number): Fact[] {
  const spent = new Map<string | undefined, number>();
  const queue: { fact: Fact; before: number }[] = [];
  for (const fact of facts.toReversed().sort((a, b) => (b.worth ?? 0) - (a.worth ?? 0))) {
    const before = spent.get(fact.on) ?? 0;
    if (before > budget) continue;
    spent.set(fact.on, before + tokensOf(fact, shortest));
    queue.push({ fact, before });
  }
  // Every fact costs at least one token, so no more than `budget` facts can fit.
  return queue
    .sort((a, b) => a.before - b.before)
    .slice(0, budget)
    .map(({ fact }) => fact);
}

function offersOfKind(kind: Kind, facts: readonly Fact[], budget: number): Offer[] {
  const { sizes } = KINDS[kind];
  const queue = sizes[0] ? inTurns(facts, sizes[0], budget) : [];
  const shorter = new Map<Fact, Offer>();
  return sizes.flatMap((size) => {
    let spent = 0;
    return queue.flatMap((fact) => {
      if (spent > budget) return [];
      const { tokens: had = 0, turn: earliest = -Infinity } = shorter.get(fact) ?? {};
      const tokens = tokensOf(fact, size);
      spent += Math.max(0, tokens - had);
      const turn = Math.max(
        earliest,
        size.round + Number(fact.isMinor ?? 0) + spent / (size.share * budget),
      );
      const offer = { fact, size, tokens, turn };
      shorter.set(fact, offer);
      return offer;
    });
  });
}

export function offersOf(facts: readonly Fact[], budget: number): Offer[] {
  const ofKind = (kind: Kind): Fact[] => facts.filter((fact) => fact.kind === kind);
  return ALL_KINDS.flatMap((kind) => offersOfKind(kind, ofKind(kind), budget)).sort(
    (a, b) => a.turn - b.turn,
  );
}

/** Takes each candidate in order if it still fits. A longer size of a fact replaces its shorter one. */
export function choose(
  offers: readonly Offer[],
  roomFor: (offer: Offer) => number,
): { chosen: Map<Fact, Offer>; spent: number } {
  const chosen = new Map<Fact, Offer>();
  const headings = new Set<string>();
  let spent = 0;
  for (const offer of offers) {
    const { heading } = KINDS[offer.fact.kind];
    const more =
      offer.tokens -
      (chosen.get(offer.fact)?.tokens ?? 0) +
      (headings.has(heading) ? 0 : estimateText(`\n${heading}`));
    if (more > 0 && spent + more > roomFor(offer)) continue;
    spent += more;
    headings.add(heading);
    chosen.set(offer.fact, offer);
  }
  return { chosen, spent };
}
