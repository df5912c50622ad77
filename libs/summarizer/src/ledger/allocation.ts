// Decides which facts fit in a token budget, and at what length.

import { estimateText } from '#formats';
import type { Fact, Kind } from './fact.js';
import { itemOf } from './items.js';
import { ALL_KINDS, KINDS, type Size } from './kinds.js';

/** One way to show a fact in a summary: at one of its possible lengths, for a cost of `tokens`. */
export interface Candidate {
  readonly fact: Fact;
  readonly size: Size;
  readonly tokens: number;
  /** Candidates get room in ascending order of rank. Its integer part is the round of budgeting (see `ROUND`). */
  readonly rank: number;
}

/** Estimates the tokens of a fact at one length, including its bullet or comma so that the sum is never too low. */
const tokensOf = (fact: Fact, size: Size): number =>
  estimateText(fact.kind === 'name' ? `, ${fact.text}` : `\n- ${itemOf(fact, size)}`);

/** Orders the facts that could fit, alternating between branches so that a busy one cannot crowd out the others. */
function interleave(facts: readonly Fact[], shortest: Size, budget: number): Fact[] {
  const spent = new Map<string | undefined, number>();
  const queue: { fact: Fact; before: number }[] = [];
  for (const fact of facts.toReversed().sort((a, b) => (b.priority ?? 0) - (a.priority ?? 0))) {
    const before = spent.get(fact.branch) ?? 0;
    if (before > budget) continue;
    spent.set(fact.branch, before + tokensOf(fact, shortest));
    queue.push({ fact, before });
  }
  // Every fact costs at least one token, so no more than `budget` facts can fit.
  return queue
    .sort((a, b) => a.before - b.before)
    .slice(0, budget)
    .map(({ fact }) => fact);
}

function candidatesOfKind(kind: Kind, facts: readonly Fact[], budget: number): Candidate[] {
  const { sizes } = KINDS[kind];
  const queue = sizes[0] ? interleave(facts, sizes[0], budget) : [];
  const shorter = new Map<Fact, Candidate>();
  return sizes.flatMap((size) => {
    let spent = 0;
    return queue.flatMap((fact) => {
      if (spent > budget) return [];
      const { tokens: had = 0, rank: earliest = -Infinity } = shorter.get(fact) ?? {};
      const tokens = tokensOf(fact, size);
      spent += Math.max(0, tokens - had);
      const rank = Math.max(
        earliest,
        size.round + Number(fact.isMinor ?? 0) + spent / (size.share * budget),
      );
      const candidate = { fact, size, tokens, rank };
      shorter.set(fact, candidate);
      return candidate;
    });
  });
}

export function candidatesOf(facts: readonly Fact[], budget: number): Candidate[] {
  const ofKind = (kind: Kind): Fact[] => facts.filter((fact) => fact.kind === kind);
  return ALL_KINDS.flatMap((kind) => candidatesOfKind(kind, ofKind(kind), budget)).sort(
    (a, b) => a.rank - b.rank,
  );
}

/** Picks, in order, each candidate that still fits the budget. A longer version of a fact replaces the shorter one. */
export function choose(
  candidates: readonly Candidate[],
  roomFor: (candidate: Candidate) => number,
): { chosen: Map<Fact, Candidate>; spent: number } {
  const chosen = new Map<Fact, Candidate>();
  const headings = new Set<string>();
  let spent = 0;
  for (const candidate of candidates) {
    const { heading } = KINDS[candidate.fact.kind];
    const more =
      candidate.tokens -
      (chosen.get(candidate.fact)?.tokens ?? 0) +
      (headings.has(heading) ? 0 : estimateText(`\n${heading}`));
    if (more > 0 && spent + more > roomFor(candidate)) continue;
    spent += more;
    headings.add(heading);
    chosen.set(candidate.fact, candidate);
  }
  return { chosen, spent };
}
