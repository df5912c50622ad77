import { membersOf } from '#json';
import type { AnthropicBlocks } from './anthropic-blocks.js';
import { isBlank } from './request.js';
import type { Piece, Turn } from './turns.js';

function isSigned(block: string | undefined): boolean {
  const members = membersOf(block ?? '{}');
  return /^"[^"]/.test(members.get('signature') ?? members.get('data') ?? '');
}

const saysSomething = ({ part }: Piece): boolean =>
  part.type !== 'reasoning' && !(part.type === 'text' && isBlank(part.text));

/**
 * The reasoning that Anthropic can verify. A signature covers the system prompt, the tools and all
 * earlier messages, so that of a tool's log never holds: the log lacks the first two. Blocks may be
 * missing from the start or the end of a conversation but not from its middle, so it is one run.
 */
export function verifiableReasoning(turns: readonly Turn[], blocks: AnthropicBlocks): Set<Piece> {
  let run = new Set<Piece>();
  let hasEnded = false;
  let hasSpoken = false;
  for (const turn of turns) {
    // A system message in the middle is sent as a user's, which the writer may not have done.
    if (turn.role === 'system' && hasSpoken && turn.source.format === 'anthropic') break;
    hasSpoken ||= turn.role !== 'system';
    if (turn.role !== 'assistant') continue;

    const end = turn.pieces.findLastIndex(saysSomething);
    for (const [at, piece] of turn.pieces.entries()) {
      if (piece.part.type !== 'reasoning' || piece.source.format !== 'anthropic') continue;
      const holds = piece.source.hasItsPrefix && at < end && isSigned(blocks.original(piece));
      if (holds) run = (hasEnded ? new Set<Piece>() : run).add(piece);
      hasEnded = !holds;
    }
  }
  return run;
}
