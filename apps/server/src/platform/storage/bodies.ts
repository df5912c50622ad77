import { LIMITS, Problem, required, type Body, type BodyRef, type Session } from '#domain';
import { RawJson } from '#json';
import { bodyOf, type SessionRepository } from '#session-store';

/** `field` is where the request holds the text. */
export function limitedBody(json: string, field: string): Body {
  checkBodySize(json, field);
  return bodyOf(json);
}

export function checkBodySize(json: string, field: string): void {
  if (Buffer.byteLength(json) <= LIMITS.messageBytes) return;
  throw new Problem(
    'too_large',
    `${field} is over ${LIMITS.messageBytes / 2 ** 20} MiB. Store large files elsewhere, and refer to them.`,
    { field },
  );
}

const BYTES_AT_ONCE = 16 * 2 ** 20;

/** Groups whose bodies are few enough to be held at once. */
export function* batchesOf<Item>(
  items: readonly Item[],
  refsOf: (item: Item) => readonly (BodyRef | undefined)[],
): Generator<Item[]> {
  let [batch, bytes] = [[] as Item[], 0];
  for (const item of items) {
    batch.push(item);
    for (const ref of refsOf(item)) bytes += ref?.bytes ?? 0;
    if (bytes < BYTES_AT_ONCE) continue;
    yield batch;
    [batch, bytes] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}

/** Stored bodies, read in one go, to be put into an answer as they are. */
export class LoadedBodies {
  private constructor(private readonly bytes: ReadonlyMap<BodyRef, Uint8Array | undefined>) {}

  static async of(
    sessions: SessionRepository,
    session: Session,
    wanted: readonly (BodyRef | undefined)[],
  ): Promise<LoadedBodies> {
    const refs = wanted.filter((ref) => ref !== undefined);
    const bodies = await sessions.bodies(session, refs);
    return new LoadedBodies(new Map(refs.map((ref, index) => [ref, bodies[index]])));
  }

  exact(ref: BodyRef | undefined): RawJson<Uint8Array> | null {
    return ref ? new RawJson(required(this.bytes.get(ref), 'body')) : null;
  }

  text(ref: BodyRef): string {
    return new TextDecoder().decode(required(this.bytes.get(ref), 'body'));
  }

  parsed(ref: BodyRef): unknown {
    return JSON.parse(this.text(ref));
  }
}
