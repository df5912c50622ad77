import { locateBodies, locationKey, type EventData } from '#domain';
import { annexOf } from './annex.js';
import { readEnvelope, sha256, type Envelope } from './envelope.js';
import { isSalted } from './salts.js';

interface Fault {
  readonly revision: number;
  readonly problem: string;
}

/** Returns the revision of an event whose envelope has a title or labels, as only those of storage format 1 do. */
function revisionIfTitled(envelope: string): number | undefined {
  try {
    const event = readEnvelope(envelope);
    const isTitled = !isSalted(event) && event.type !== 'MessagesAppended' && annexOf(event);
    return isTitled ? event.revision : undefined;
  } catch {
    return undefined;
  }
}

/** Checks events against their digests. Whatever is missing must be named by a later erasure, so that no loss goes unrecorded. */
export class ErasureCheck {
  /** Keyed by a body's location, by `annex REVISION`, or by `HASH REVISION` for an envelope that gives another hash. */
  private readonly unexplained = new Map<string, Fault>();

  /** Notes that an envelope gives another `hash` than its event has. Returns false if no erasure could explain that. */
  mayExplainHash(envelope: string, hash: string): boolean {
    const revision = revisionIfTitled(envelope);
    if (revision === undefined) return false;
    this.unexplained.set(`${hash} ${revision}`, { revision, problem: 'its hash does not match' });
    return true;
  }

  /** Returns what is wrong with the next event, if anything. `digests` are those of its bodies, with null for a missing one. */
  check(
    event: Envelope,
    annex: string | undefined,
    digests: readonly (string | null)[],
  ): string | undefined {
    const { revision, bodies = [] } = event;
    if (event.type === 'SessionDeleted') this.unexplained.clear();
    if (annex !== undefined && sha256(annex) !== event.annex)
      return 'its annex does not match its digest';
    if (annex === undefined && event.annex !== undefined) {
      const problem = 'its annex is gone, and no erasure names it';
      this.unexplained.set(`annex ${revision}`, { revision, problem });
    }

    const locate = locateBodies(event);
    for (const [index, body] of bodies.entries()) {
      if (digests[index] === body.sha256) continue;
      if (digests[index] !== null) return `its body ${index} does not match its digest`;
      const problem = `its body ${index} is gone, and no erasure names it`;
      this.unexplained.set(locationKey(locate(index)), { revision, problem });
    }
    if (event.type === 'BodiesErased') this.explain(event.data);
    return undefined;
  }

  /** Call this after the last event. */
  firstFault(): Fault | undefined {
    const [fault] = this.unexplained.values();
    return fault;
  }

  private explain({ replaced, headers }: EventData['BodiesErased']): void {
    for (const { supersedes, ...original } of replaced)
      this.unexplained.delete(locationKey(supersedes ?? original));
    for (const { revision, annex, rehashed } of headers)
      if (annex) this.unexplained.delete(`${rehashed ?? 'annex'} ${revision}`);
  }
}
