import {
  AffectedEntries,
  beforeFork,
  detailsOf,
  entryWithId,
  ERASED,
  jobOf,
  originalOf,
  Problem,
  resolveRef,
  type BodyUse,
  type Entry,
  type EntryId,
  type Job,
  type JobId,
  type MergeJob,
  type Session,
} from '#domain';
import { eraseMessage, eraseMetaValues, viewOf } from '#formats';
import { membersOf, objectOf } from '#json';
import { batchesOf, runSteps, type BodyReader, type StoredEvent } from '#session-store';
import type { ErasureTarget, Rewritten } from './erasure-target.js';

const ERASED_JSON = JSON.stringify(ERASED);

function entryToErase(session: Session, ref: string): Entry {
  const entry = originalOf(resolveRef(session, ref).entry);
  if (entry.messages.length > 0 || entry.compaction) return entry;
  throw new Problem(
    'invalid_request',
    `${entry.id} has no message. To erase something from a state, give its text.`,
    { field: 'entries' },
  );
}

/** Brings JSON text to a form in which a title that was cut from a message is found in that message. */
const flattened = (value: unknown): string =>
  JSON.stringify(value).replaceAll(/(?:\\[nrt]|\s)+/g, ' ');

/** Erases whole messages, and the summaries that were made from them. */
export class EntriesTarget implements ErasureTarget {
  readonly by = 'entries';
  private readonly affected = new AffectedEntries();
  /** The jobs whose own entry was named. */
  private readonly namedJobs = new Set<JobId>();
  /** The session's titles that quote a named message, as one that was made from a first prompt does. */
  private readonly titles = new Set<string>();
  /** The entries that each merge's latest attempt summarised. A job keeps only those of its last attempt. */
  private readonly claims = new Map<JobId, readonly EntryId[]>();
  /** The fields of each notes job's result that its caller gave. */
  private readonly ownNotes = new WeakMap<BodyUse, ReadonlyMap<string, string>>();

  private constructor(
    private readonly bodies: BodyReader,
    private readonly named: ReadonlySet<EntryId>,
  ) {}

  static async of(
    bodies: BodyReader,
    session: Session,
    refs: readonly string[],
  ): Promise<EntriesTarget> {
    const entries = refs.map((ref) => entryToErase(session, ref));
    const target = new EntriesTarget(bodies, new Set(entries.map(({ id }) => id)));
    for (const { id, merge, compaction } of entries) {
      target.affected.mark(id);
      const job = merge?.job ?? compaction?.job;
      if (job !== undefined) target.namedJobs.add(job);
    }
    await target.findTitles(session, entries);
    return target;
  }

  async select(session: Session, { event }: StoredEvent, uses: BodyUse[]): Promise<BodyUse[]> {
    await runSteps(this.affected.spread(session));
    if (event.type === 'JobClaimed') this.claims.set(event.data.job, event.data.covers);
    if (event.type === 'MessagesAppended') {
      const named = new Set(
        uses.filter((use) => this.isNamed(session, use)).map(({ index }) => index),
      );
      return uses.filter(({ index, ofMessage }) => named.has(ofMessage ?? index));
    }

    const written = uses.filter(
      ({ kind }) => kind === 'summary' || kind === 'digest' || kind === 'notes',
    );
    const job = written.length > 0 ? session.jobs.get(jobOf(event) ?? '') : undefined;
    if (!job || !(await this.isMadeFromNamed(session, job))) return [];
    for (const entry of job.landing?.entries ?? []) this.affected.mark(entry);
    const notes = written.find(({ kind }) => kind === 'notes');
    if (notes && job.kind === 'notes' && job.checkpoint.notes) {
      const [given = '{}'] = await this.bodies.texts(session, [job.checkpoint.notes]);
      this.ownNotes.set(notes, membersOf(given));
    }
    return written;
  }

  rewrite(json: string, use: BodyUse): Rewritten {
    if (use.kind === 'meta') return { json: eraseMetaValues(json), whole: true };
    if (use.format !== undefined) return { json: eraseMessage(json, use.format), whole: true };
    if (use.kind !== 'notes') return { json: ERASED_JSON, whole: true };
    const own = this.ownNotes.get(use) ?? [];
    return { json: objectOf(new Map([['task', ERASED_JSON], ...own])), whole: true };
  }

  withoutText(text: string): string {
    return this.titles.has(text) ? ERASED : text;
  }

  namesIn(): [] {
    return [];
  }

  private isNamed(session: Session, { kind, entry, edits, summarizes }: BodyUse): boolean {
    if (kind !== 'message' || entry === undefined) return false;
    if (this.named.has(entry) || this.named.has(edits ?? '')) return true;
    const isMadeFromNamed =
      summarizes !== undefined && this.affected.isOnPathTo(entryWithId(session, summarizes));
    if (isMadeFromNamed) this.affected.mark(entry);
    return isMadeFromNamed;
  }

  private async isMadeFromNamed(session: Session, job: Job): Promise<boolean> {
    if (this.namedJobs.has(job.id)) return true;
    switch (job.kind) {
      case 'merge':
        return this.wasMergedBy(session, job);
      case 'compaction':
        return this.affected.isOnPathTo(job.through);
      case 'notes':
      case 'digest':
        return this.affected.isOnPathTo(job.target);
      case 'erase':
        return false;
    }
  }

  private async wasMergedBy(session: Session, job: MergeJob): Promise<boolean> {
    const { affected } = this;
    const sources = job.sources.map(({ entry }) => entryWithId(session, entry));
    if (!sources.some((source) => affected.isOnPathTo(source))) return false;
    // A caller's own summary covers nothing until it lands, so it counts as made from all that its sources have.
    const covers = this.claims.get(job.id) ?? job.covers;
    if (covers.length === 0 || covers.some((id) => affected.has(id))) return true;
    // A model is also shown the task that the branches were forked for, and may quote it.
    const background = job.needsModel ? await runSteps(beforeFork(job.target, sources)) : [];
    return background.some(({ entry }) => affected.has(entry.id));
  }

  private async findTitles(session: Session, entries: readonly Entry[]): Promise<void> {
    const { title, log } = detailsOf(session);
    const titles = [title, log?.title].filter((one) => one !== undefined);
    if (titles.length === 0) return;
    const messages = entries.flatMap((entry) => entry.messages);
    for (const batch of batchesOf(messages, ({ body }) => [body])) {
      const bodies = await this.bodies.load(
        session,
        batch.map(({ body }) => body),
      );
      for (const { format, body } of batch) {
        const message = flattened(viewOf(format, bodies.parsed(body))?.parts ?? []);
        for (const one of titles)
          if (message.includes(flattened(one.replace(/…$/, '')).slice(1, -1))) this.titles.add(one);
      }
    }
  }
}
