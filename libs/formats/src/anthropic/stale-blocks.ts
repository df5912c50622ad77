import { fieldsIn } from '../core/fields.js';
import type { Piece, Turn } from '../render/pieces.js';
import { isAnthropic } from './codec.js';

/**
 * Finds stored Anthropic blocks that Anthropic would now refuse: all compactions but the last, and a server tool's
 * call or result without its counterpart. A call after the last prompt is kept, as it may still be running.
 */
export function staleBlocks(turns: readonly Turn[]): Set<Piece> {
  const stale = new Set<Piece>();
  const running = new Map<unknown, Piece>();
  let compaction: Piece | undefined;
  for (const { role, pieces } of turns) {
    // A prompt abandons the server tool calls that have no result yet. A system message without content is not a prompt.
    if (role === 'user' || (role === 'system' && pieces.length > 0)) {
      for (const piece of running.values()) stale.add(piece);
      running.clear();
    }
    for (const piece of pieces) {
      const { part, source } = piece;
      if (part.type !== 'other' || !isAnthropic(source)) continue;
      if (part.name === 'compaction') {
        if (compaction) stale.add(compaction);
        compaction = piece;
      } else if (part.name.endsWith('_tool_use')) {
        running.set(fieldsIn(JSON.parse(part.text)).id, piece);
      } else if (part.name.endsWith('_tool_result')) {
        if (!running.delete(fieldsIn(JSON.parse(part.text)).tool_use_id)) stale.add(piece);
      }
    }
  }
  return stale;
}
