import { bodyKey, currentBody, required, type BodyRef, type Entry, type Session } from '#domain';
import { parseOnDemand, RawJson } from '#json';
import type { SessionLoader } from '../load/session-loader.js';
import { MissingData } from '../records/chunks.js';
import { rethrowAsProblem } from '../records/log-problems.js';
import type { RecordReader } from '../records/record-reader.js';
import { isZeroed } from '../records/salts.js';
import { sessionStream } from '../records/streams.js';
import { States } from './states.js';

/** Bodies that were read together, and can be put into a response without parsing them. */
export class LoadedBodies {
  constructor(private readonly bytes: ReadonlyMap<string, Uint8Array | undefined>) {}

  exact(ref: BodyRef | undefined): RawJson<Uint8Array> | null {
    return ref ? new RawJson(required(this.bytes.get(bodyKey(ref)), 'body')) : null;
  }

  text(ref: BodyRef): string {
    return new TextDecoder().decode(required(this.bytes.get(bodyKey(ref)), 'body'));
  }

  parsed(ref: BodyRef): unknown {
    return parseOnDemand(this.text(ref));
  }
}

/** Reads the texts that a loaded session only refers to: messages, notes, summaries and states. */
export class BodyReader {
  private readonly states = new States((session, refs) => this.bytes(session, refs));

  constructor(
    private readonly records: RecordReader,
    private readonly loader: SessionLoader,
  ) {}

  /** Reads bodies. For one that has been erased, it returns the replacement. */
  async bytes(session: Session, refs: readonly BodyRef[]): Promise<Uint8Array[]> {
    try {
      const current = session.erased ? refs.map((ref) => currentBody(session, ref)) : refs;
      const bodies = await this.records.bodies(sessionStream(session.key), current);
      if (!bodies.some(isZeroed)) return bodies;
    } catch (error) {
      throw await this.loader.explainFailure(session, error);
    }
    // A body was erased after `session` was loaded, so only a later state of the session knows its replacement.
    const latest = await this.loader.peek(session.key);
    if ((latest.erasedAt ?? -1) > (session.erasedAt ?? -1)) return this.bytes(latest, refs);
    throw await this.loader.explainFailure(session, new MissingData());
  }

  /**
   * Reads bodies without loading their session, and so without applying its erasures. A body is undefined if it has been
   * overwritten, and all are if the session has been deleted.
   */
  async stored(key: string, refs: readonly BodyRef[]): Promise<(Uint8Array | undefined)[]> {
    try {
      const bodies = await this.records.bodies(sessionStream(key), refs);
      return bodies.map((body) => (isZeroed(body) ? undefined : body));
    } catch (error) {
      return error instanceof MissingData ? refs.map(() => undefined) : rethrowAsProblem(error);
    }
  }

  async texts(session: Session, refs: readonly BodyRef[]): Promise<string[]> {
    const decoder = new TextDecoder();
    return (await this.bytes(session, refs)).map((body) => decoder.decode(body));
  }

  async load(session: Session, wanted: readonly (BodyRef | undefined)[]): Promise<LoadedBodies> {
    const refs = wanted.filter((ref) => ref !== undefined);
    const bodies = await this.bytes(session, refs);
    return new LoadedBodies(new Map(refs.map((ref, index) => [bodyKey(ref), bodies[index]])));
  }

  /** Reads a body that is a JSON string, such as a summary or instructions. */
  async string(session: Session, ref: BodyRef): Promise<string> {
    return (await this.load(session, [ref])).parsed(ref) as string;
  }

  /** The state at an entry, as JSON text. */
  stateAt(session: Session, { path }: Entry): Promise<string> {
    return this.states.textOf(session, path.state);
  }

  /** An upper bound on the size of the state at an entry, or Infinity if the state would have to be read to know one. */
  mostBytesOfState(session: Session, { path }: Entry): number {
    return this.states.mostBytes(session, path.state);
  }
}
