import type { Session } from '#domain';
import type { Chunks } from '../records/chunks.js';
import { sha256, type ChunkRef } from '../records/envelope.js';
import { chunkStream } from '../records/streams.js';

/** The chunks that one command has stored, over all its tries. */
export class OverflowChunks {
  private readonly stored = new Map<string, ChunkRef>();
  private readonly lives = new Set<number>();

  constructor(private readonly chunks: Chunks) {}

  /** A try after a conflict does not store the same bytes again. */
  async store({ key, deletions }: Session, content: Uint8Array): Promise<ChunkRef> {
    const name = `${deletions.length} ${sha256(content)}`;
    this.lives.add(deletions.length);
    const ref =
      this.stored.get(name) ??
      (await this.chunks.write(chunkStream(key, deletions.length), content));
    this.stored.set(name, ref);
    return ref;
  }

  /** The session that it stored chunks for may have been deleted, and purged, before it did. */
  async eraseOutdated({ key, deletions }: Session): Promise<void> {
    for (const life of this.lives) {
      if (life >= deletions.length) continue;
      await this.chunks.erase(chunkStream(key, life));
      this.lives.delete(life);
    }
  }
}
