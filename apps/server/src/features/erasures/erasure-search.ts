import {
  AffectedEntries,
  bodyUsesOf,
  branchOf,
  currentBody,
  detailsOf,
  locateBodies,
  required,
  revisionOf,
  sessionNotFound,
  SLICE,
  type BodyRef,
  type BodyUse,
  type EntryId,
  type Erasure,
  type Session,
} from '#domain';
import { eraseHashes, eraseMeta, mayHoldHashes } from '#formats';
import {
  batchesOf,
  bodyOf,
  BYTES_AT_ONCE,
  isSalted,
  NO_HASH,
  paced,
  runSteps,
  type SessionStore,
  type StoredEvent,
} from '#session-store';
import { ErasurePart } from './erasure-part.js';
import type { ErasureTarget } from './erasure-target.js';
import { HeaderErasure } from './header-erasure.js';

/** A body that may have to change. */
interface Candidate {
  readonly stored: StoredEvent;
  readonly use: BodyUse;
  readonly ref: BodyRef;
}

function candidatesOf(stored: StoredEvent, uses: readonly BodyUse[]): Candidate[] {
  const locate = locateBodies(stored.event);
  return uses.map((use) => ({ stored, use, ref: locate(use.index) }));
}

/** The offsets of the bodies that change, by the revision of their event. */
type ChangedBodies = Map<number, Set<number>>;

function addTo(changed: ChangedBodies, { revision, offset }: BodyRef): void {
  changed.set(revision, (changed.get(revision) ?? new Set<number>()).add(offset));
}

const mayHoldDerived = ({ kind, format }: BodyUse): boolean =>
  kind === 'meta' || (format !== undefined && mayHoldHashes(format));

/** Removes the hashes and previews of messages that an adapter has stored in a body. */
function withoutDerived(json: string, { kind, format = '' }: BodyUse): string {
  return (kind === 'meta' ? eraseMeta(json) : eraseHashes(json, format)) ?? json;
}

/** Reads a session's events and bodies in order, and collects what an erasure has to change. */
export class ErasureSearch {
  private part = new ErasurePart(0);
  private headers: HeaderErasure | undefined;
  private affected = new AffectedEntries();
  /** The revision of the next event to read. */
  private next = 0;
  private erasedAt: number | undefined;
  private readonly incarnation: number;

  /** A preview keeps no replacements, so it is never full. */
  constructor(
    private readonly store: Pick<SessionStore, 'events' | 'bodies'>,
    private readonly target: ErasureTarget,
    session: Session,
    private readonly isPreview: boolean,
  ) {
    [this.erasedAt, this.incarnation] = [session.erasedAt, session.deletions.length];
  }

  get count(): number {
    return this.part.findings.count;
  }

  /** Reads on to the session's last event. With `mayStop`, it stops once it has found enough for one erasure, and returns false. */
  async readTo(session: Session, { mayStop = false } = {}): Promise<boolean> {
    if (session.deletions.length !== this.incarnation) throw sessionNotFound(session.key);
    // Replacements that were made before another erasure could bring back the text that it removed.
    if (session.erasedAt !== this.erasedAt)
      this.begin(new ErasurePart(this.part.from, this.part.earlierFindings), session);

    for await (const events of this.batches(session)) {
      await this.search(session, events);
      if (mayStop && !this.isPreview && this.part.isFull) break;
    }
    await runSteps(this.affected.spread(session));
    return this.next > revisionOf(session);
  }

  /** What has been found, for the session that was last given to `readTo`. */
  erasure(session: Session, reason: string | undefined): Erasure {
    const { part, target, affected } = this;
    const logTitle = detailsOf(session).log?.title ?? '';
    return {
      by: target.by,
      reason: reason === undefined ? undefined : bodyOf(JSON.stringify(target.withoutText(reason))),
      entries: [...part.entries],
      branches: [...session.branches.values()]
        .filter(({ move }) => affected.isOnPathTo(move.head))
        .map(({ name }) => name),
      replaced: part.replaced,
      headers: [...part.headers.values()],
      logTitle: target.withoutQuote(logTitle) === logTitle ? undefined : true,
      retitled: { session: part.retitlesSession, branches: [...part.retitledBranches] },
      findings: part.findings,
      withoutText: (text) => target.withoutText(text),
      withoutQuote: (title) => target.withoutQuote(title),
    };
  }

  /** Goes on with a new part, now that `session` has an erasure of what was found so far. */
  continueAfter(session: Session): void {
    this.begin(new ErasurePart(this.next, this.part.findings), session);
  }

  private begin(part: ErasurePart, { erasedAt }: Session): void {
    [this.part, this.next, this.erasedAt] = [part, part.from, erasedAt];
    [this.headers, this.affected] = [undefined, new AffectedEntries()];
  }

  /** Yields the unread events in groups of whole commands, so that small bodies are read together. */
  private async *batches(session: Session): AsyncGenerator<StoredEvent[]> {
    let [batch, bytes] = [[] as StoredEvent[], 0];
    for await (const stored of this.store.events.of(session, this.next)) {
      batch.push(stored);
      bytes += (stored.event.bodies ?? []).reduce(
        (sum, body) => sum + body.bytes,
        stored.characters,
      );
      if (!stored.event.end || (bytes < BYTES_AT_ONCE && batch.length < SLICE)) continue;
      yield batch;
      [batch, bytes] = [[], 0];
    }
    if (batch.length > 0) yield batch;
  }

  private async search(session: Session, events: readonly StoredEvent[]): Promise<void> {
    const headers = (this.headers ??= await this.headersFrom(session));
    const changed: ChangedBodies = new Map();
    let firstChanged = this.count > 0 ? 0 : Infinity;
    const candidates = await this.candidatesIn(session, events);
    for await (const [candidate, json] of this.texts(session, candidates)) {
      if (!this.searchBody(session, candidate, json)) continue;
      addTo(changed, candidate.ref);
      firstChanged = Math.min(firstChanged, candidate.ref.revision);
    }
    // What an adapter derives from a message is stored with that message, or at any later time.
    const fromThere = events.filter(({ event }) => event.revision >= firstChanged);
    if (!this.isPreview) await this.removeDerived(session, fromThere, changed);

    for (const stored of events) {
      const { revision } = stored.event;
      headers.add(session, stored, changed.has(revision));
      this.markKeptState(stored);
      for (const [field, value] of this.target.namesIn(stored))
        this.part.addKept({ revision, field }, value);
      this.next = revision + 1;
    }
  }

  /** Replaces the other bodies in which an adapter has stored hashes or previews of messages, and adds them to `changed`. */
  private async removeDerived(
    session: Session,
    events: readonly StoredEvent[],
    changed: ChangedBodies,
  ): Promise<void> {
    const candidates = events
      .flatMap((stored) => candidatesOf(stored, bodyUsesOf(stored.event).filter(mayHoldDerived)))
      .filter(({ ref }) => !changed.get(ref.revision)?.has(ref.offset));
    for await (const [{ use, ref }, json] of this.texts(session, candidates)) {
      const text = withoutDerived(json, use);
      if (text === json) continue;
      this.replace(session, ref, text);
      addTo(changed, ref);
    }
  }

  private async headersFrom({ key }: Session): Promise<HeaderErasure> {
    const [before] = this.next > 0 ? await this.store.events.at(key, [this.next - 1]) : [];
    return new HeaderErasure(this.target, this.part, before?.hash ?? NO_HASH);
  }

  private async candidatesIn(
    session: Session,
    events: readonly StoredEvent[],
  ): Promise<Candidate[]> {
    const candidates: Candidate[] = [];
    for (const stored of events) {
      const uses = await this.target.select(session, stored, bodyUsesOf(stored.event));
      for (const candidate of candidatesOf(stored, uses)) candidates.push(candidate);
    }
    return candidates;
  }

  private async *texts(
    session: Session,
    candidates: readonly Candidate[],
  ): AsyncGenerator<[Candidate, string]> {
    for await (const batch of paced(batchesOf(candidates, ({ ref }) => [ref]))) {
      const texts = await this.store.bodies.texts(
        session,
        batch.map(({ ref }) => ref),
      );
      for (const [at, candidate] of batch.entries()) yield [candidate, required(texts[at], 'body')];
    }
  }

  private replace(session: Session, ref: BodyRef, text: string): void {
    const { revision, offset } = ref;
    const current = currentBody(session, ref);
    const supersedes =
      current === ref ? undefined : { revision: current.revision, offset: current.offset };
    this.part.addReplacement({ revision, offset, supersedes, body: bodyOf(text) });
  }

  /** Returns whether the body changes. */
  private searchBody(
    session: Session,
    { stored: { event }, use, ref }: Candidate,
    json: string,
  ): boolean {
    const { revision } = ref;
    // A replacement has a salt even if its original had none.
    const isReplaced = currentBody(session, ref) !== ref;
    const rewritten = this.target.rewrite(json, use, isSalted(event) || isReplaced);
    if (rewritten?.isLeft) this.part.addKept({ revision, field: 'message' }, `${revision}`);
    const text = rewritten?.json ?? json;
    if (text === json) return false;

    const { kind, entry } = use;
    this.part.addFinding({
      kind,
      revision,
      branch: branchOf(event),
      entry,
      whole: rewritten?.whole,
    });
    if (!this.isPreview) this.replace(session, ref, withoutDerived(text, use));
    const landed = event.type === 'MergeSummarized' && session.jobs.get(event.data.job)?.landing;
    for (const id of landed ? landed.entries : [entry, use.edits]) this.mark(id);
    return true;
  }

  /** A state or a compaction that was kept by `replaceLast` comes from an entry that is no longer on the branch's path. */
  private markKeptState({ event: { data } }: StoredEvent): void {
    const keepsEarlierEntry = 'as' in data;
    if (keepsEarlierEntry && this.part.entries.size > 0) this.affected.mark(data.entry);
  }

  private mark(entry: EntryId | undefined): void {
    if (entry === undefined) return;
    this.part.entries.add(entry);
    this.affected.mark(entry);
  }
}
