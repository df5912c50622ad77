import { membersOf } from '#json';

export interface Block {
  readonly text: string;
  /** For a reasoning block: true if the content before the block is unchanged since the model wrote the block. */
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

/** Groups blocks into turns. Anthropic reads consecutive messages of one role as one turn. */
function turnsIn(messages: readonly Message[]): Block[][] {
  const turns: Block[][] = [];
  for (const [at, { role, blocks }] of messages.entries()) {
    if (role !== messages[at - 1]?.role) turns.push([]);
    for (const block of blocks) turns.at(-1)?.push(block);
  }
  return turns;
}

/**
 * Returns the reasoning blocks that Anthropic will accept. They must be one unbroken run, as blocks may be omitted
 * only from a conversation's start or end. A turn with reasoning must start with it and not end with it.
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
      const isVerifiable: boolean = isInPlace && block.hasItsPrefix === true && isSigned(block);
      if (isVerifiable) run = (hasEnded ? new Set<Block>() : run).add(block);
      hasEnded = !isVerifiable;
    }
  }
  return run;
}
