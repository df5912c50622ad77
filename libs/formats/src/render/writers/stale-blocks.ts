import { fieldsIn } from '../../core/fields.js';
import type { Piece, Turn } from '../pieces.js';

/**
 * Anthropic's own blocks that it refuses where they now stand: all compactions but the last, and half
 * a use of a server tool. That tool may still be running, until the next prompt.
 */
export function staleBlocks(turns: readonly Turn[]): Set<Piece> {
  const stale = new Set<Piece>();
  const running = new Map<unknown, Piece>();
  let compaction: Piece | undefined;
  for (const { role, pieces } of turns) {
    // A system message that only sets the effort is no prompt.
    if (role === 'user' || (role === 'system' && pieces.length > 0)) {
      for (const piece of running.values()) stale.add(piece);
      running.clear();
    }
    for (const piece of pieces) {
      const { part, source } = piece;
      if (part.type !== 'other' || source.format !== 'anthropic') continue;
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
