import { membersOf } from '#json';

export interface Block {
  readonly text: string;
  /** Set on reasoning: whether all that comes before it is what its writer had. */
  readonly hasItsPrefix?: boolean;
}

interface Message {
  readonly role: string;
  readonly blocks: readonly Block[];
}

export const isReasoning = ({ hasItsPrefix }: Block): boolean => hasItsPrefix !== undefined;

function isSigned({ text }: Block): boolean {
  const members = membersOf(text);
  return /^"[^"]/.test(members.get('signature') ?? members.get('data') ?? '');
}

/** Anthropic reads neighbouring messages of one role as one turn. */
function turnsIn(messages: readonly Message[]): Block[][] {
  const turns: Block[][] = [];
  for (const [at, { role, blocks }] of messages.entries()) {
    if (role !== messages[at - 1]?.role) turns.push([]);
    for (const block of blocks) turns.at(-1)?.push(block);
  }
  return turns;
}

/**
 * The reasoning that Anthropic accepts. Blocks may be missing from the start or the end of a
 * conversation but not from its middle, so it is one run. A turn that has any must start with it,
 * and must not end with it.
 */
export function verifiableReasoning(messages: readonly Message[]): Set<Block> {
  let run = new Set<Block>();
  let hasEnded = false;
  for (const blocks of turnsIn(messages)) {
    const start = blocks.findIndex((block) => !isReasoning(block));
    const end = blocks.findLastIndex((block) => !isReasoning(block));
    for (const [at, block] of blocks.entries()) {
      if (!isReasoning(block)) continue;
      const isInPlace: boolean = at < start || (start > 0 && at < end && !hasEnded);
      const holds: boolean = isInPlace && block.hasItsPrefix === true && isSigned(block);
      if (holds) run = (hasEnded ? new Set<Block>() : run).add(block);
      hasEnded = !holds;
    }
  }
  return run;
}
