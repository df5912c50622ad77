import type { Session } from '#domain';
import type { Chunks } from '../records/chunks.js';
import { sha256, type ChunkRef } from '../records/envelope.js';
import { chunkStream } from '../records/streams.js';

/** Stores the data of one command that is too large for its records, and remembers it across the command's retries. */
export class OverflowChunks {
  private readonly stored = new Map<string, ChunkRef>();
  private readonly incarnations = new Set<number>();

  /** Chunks that are `discardable` name their key, so that a sweep can delete the key if no session is created. */
  constructor(
    private readonly chunks: Chunks,
    private readonly options = { discardable: true },
  ) {}

  /** Stores the bytes, unless an earlier try of this command has stored them already. */
  async store({ key, deletions, erasedAt }: Session, content: Uint8Array): Promise<ChunkRef> {
    const incarnation = deletions.length;
    // An erasure overwrites the chunks that no event refers to yet, so they are stored again after one.
    const name = `${incarnation} ${erasedAt} ${sha256(content)}`;
    this.incarnations.add(incarnation);
    const owner = this.options.discardable ? { key, incarnation, time: Date.now() } : undefined;
    const ref =
      this.stored.get(name) ??
      (await this.chunks.write(chunkStream(key, incarnation), content, { ...owner, erasedAt }));
    this.stored.set(name, ref);
    return ref;
  }

  /** Erases chunks that were stored for a session that has since been deleted, because its purge may have missed them. */
  async eraseOutdated({ key, deletions }: Session): Promise<void> {
    for (const incarnation of this.incarnations) {
      if (incarnation >= deletions.length) continue;
      await this.chunks.erase(chunkStream(key, incarnation));
      this.incarnations.delete(incarnation);
    }
  }
}
