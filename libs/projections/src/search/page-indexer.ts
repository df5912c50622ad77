import { textOf, type CallPart, type MessageView, type ResultPart } from '#formats';
import { letOthersRun, type BodyReader, type EventPage } from '#session-store';
import { cutMiddle, hasFailed } from '#summarizer';
import { Moved } from '../following/follower.js';
import { changesOf, type Change, type Text } from './changes.js';
import { progressIn, type IndexFile, type Progress } from './index-file.js';
import { bodiesOf, readOrSkip, type KeyedText } from './stored-texts.js';
import { streamRow, TableWriter, textAt, textIn, textOfCall, type Write } from './tables.js';
import { passagesOf } from './terms.js';

/** A commit has about this many characters of terms. Other requests wait for it, for some tens of milliseconds. */
const TERMS_PER_COMMIT = 300_000;
/** Terms and calls keep their whole texts in memory until they are committed, and a large text may have few terms. */
const BYTES_PER_COMMIT = 2 * 2 ** 20;
const BYTES_PER_READ = 2 ** 20;
/** What a change counts for in a read and among a commit's terms, apart from its text. */
const OVERHEAD = 200;
const JUDGED_LENGTH = 100_000;

/** A change, and its place in its session's stream. */
interface Item<What> {
  readonly stream: string;
  readonly key: string;
  readonly revision: number;
  readonly item: number;
  readonly what: What;
}

type Located = Item<Exclude<Change, { type: 'replace' }>>;

/** Judging an output takes long for each of its lines, and a failure shows at its start or its end. */
function shortened(result: ResultPart): ResultPart {
  const text = textOf(result.parts);
  if (text.length <= JUDGED_LENGTH) return result;
  return { ...result, parts: [{ type: 'text', text: cutMiddle(text, JUDGED_LENGTH) }] };
}

const callsIn = (view: MessageView | undefined): CallPart[] =>
  view?.parts.filter((part) => part.type === 'call') ?? [];

/**
 * Indexes one page of the log, in commits of a limited size. Each commit records how far each session has got, so what
 * is there already is skipped: after a crash, after another process's commit, or when the log delivers a record again.
 */
export class PageIndexer {
  private unread: Located[] = [];
  private unreadBytes = 0;
  private writes: (Item<Write> & { isLast: boolean })[] = [];
  private size = 0;
  private heldBytes = 0;
  /** The calls among `writes`, by session and id. Null stands for one that has been answered. */
  private readonly calls = new Map<string, CallPart | null>();

  constructor(
    private readonly file: IndexFile,
    private readonly bodies: BodyReader,
    private progress: Progress,
    private readonly afterCommit: () => Promise<void>,
  ) {}

  async index({ events, cursor }: EventPage): Promise<Progress> {
    const names = [...new Set(events.map(({ stream }) => stream))];
    const streams = await this.file.read(
      (database) => new Map(names.map((name) => [name, { ...streamRow(database, name) }])),
    );
    for (const { stream, event } of events) {
      const [known, { revision }] = [streams.get(stream), event];
      if (!known || revision < known.revision) continue;
      let item = -1;
      for (const change of changesOf(event)) {
        if (++item <= known.item && revision === known.revision) continue;
        Object.assign(known, { revision, item });
        if (change.type === 'create') known.key = change.key;
        // EventStoreDB's scavenging can remove a deleted session's first event and leave later ones.
        if (known.key === null && change.type !== 'delete') continue;
        await this.add({ stream, key: known.key ?? '', revision, item, what: change });
        if (change.type === 'delete') known.key = null;
      }
    }
    await this.readBodies();
    await this.commit(cursor);
    return this.progress;
  }

  private async add({ what: change, ...place }: Item<Change>): Promise<void> {
    let what = change;
    if (what.type === 'replace') {
      if (this.unread.length + this.writes.length > 0 && !this.isWithin(place)) {
        await this.readBodies();
        await this.commit();
      }
      const { original, replacement } = what;
      const row = await this.file.read((database) => textAt(database, place.key, original));
      if (!row) return;
      what = { type: 'add', text: { ...textIn(row), replacement } };
    }
    this.unread.push({ ...place, what });
    const body = what.type === 'add' ? (what.text.replacement ?? what.text.body) : undefined;
    this.unreadBytes += OVERHEAD + (body?.bytes ?? 0);
    // A deleted session's missing bodies would fail one read together with those of the key's next session.
    if (this.unreadBytes >= BYTES_PER_READ || what.type === 'delete') await this.readBodies();
  }

  /** Whether all that is not committed yet comes from this event. */
  private isWithin({ stream, revision }: Omit<Item<Change>, 'what'>): boolean {
    const first = this.writes[0] ?? this.unread[0];
    return first?.stream === stream && first.revision === revision;
  }

  private async readBodies(): Promise<void> {
    const items = this.unread;
    [this.unread, this.unreadBytes] = [[], 0];
    const texts = items.flatMap(({ key, what }) =>
      'text' in what ? { key, text: what.text } : [],
    );
    const bodies = await bodiesOf(this.bodies, texts);
    for (const { what, ...place } of items) {
      if (what.type !== 'add') {
        await this.write({ ...place, what }, true);
        continue;
      }
      const body = bodies.get(what.text);
      const readable = readOrSkip(body, what.text);
      const text = await this.described({ key: place.key, text: what.text }, readable.view);
      const passages = passagesOf(readable.text);
      for (let [passage, next] = [0, passages.next()]; !next.done; passage++) {
        const terms = next.value;
        next = passages.next();
        const isLast = next.done === true;
        if (isLast) this.heldBytes += body?.length ?? 0;
        const write = { ...what, type: 'passage', text, passage, isLast, terms } as const;
        await this.write({ ...place, what: write }, isLast);
      }
    }
  }

  /** Adds what only the body can tell. Whether an output shows a failure depends on the call that it answers. */
  private async described({ key, text }: KeyedText, view: MessageView | undefined): Promise<Text> {
    if (!view) return text;
    for (const call of callsIn(view)) this.calls.set(`${key}\n${call.id}`, call);
    const results = view.parts.filter((part) => part.type === 'result');
    let { failed } = text;
    for (const result of results) {
      const [id] = result.ids;
      const call = id === undefined ? undefined : await this.takeCall(key, id);
      failed ||= hasFailed(shortened(result), call);
    }
    const role = text.role ?? view.role;
    return { ...text, failed, role: results.length > 0 && role === 'user' ? 'tool' : role };
  }

  private async takeCall(key: string, id: string): Promise<CallPart | undefined> {
    const recent = this.calls.get(`${key}\n${id}`);
    this.calls.set(`${key}\n${id}`, null);
    if (recent !== undefined) return recent ?? undefined;
    const row = await this.file.read((database) => textOfCall(database, key, id));
    if (!row) return undefined;
    const text = textIn(row);
    const body = (await bodiesOf(this.bodies, [{ key, text }])).get(text);
    this.heldBytes += body?.length ?? 0;
    const calls = callsIn(readOrSkip(body, text).view);
    for (const call of calls)
      if (!this.calls.has(`${key}\n${call.id}`)) this.calls.set(`${key}\n${call.id}`, call);
    return calls.find((call) => call.id === id);
  }

  private async write(item: Item<Write>, isLast: boolean): Promise<void> {
    this.writes.push({ ...item, isLast });
    this.size += OVERHEAD + (item.what.type === 'passage' ? item.what.terms.length : 0);
    if (this.size >= TERMS_PER_COMMIT || this.heldBytes >= BYTES_PER_COMMIT) await this.commit();
    await letOthersRun();
  }

  private async commit(cursor = this.progress.cursor): Promise<void> {
    const { writes, progress } = this;
    this.progress = await this.file.write((database) => {
      if (progressIn(database).commits !== progress.commits) throw new Moved();
      const tables = new TableWriter(database);
      for (const { stream, what, revision, item, isLast } of writes)
        tables.apply(stream, what, isLast ? { revision, item } : undefined);
      tables.finish(cursor);
      return progressIn(database);
    });
    [this.writes, this.size, this.heldBytes] = [[], 0, 0];
    this.calls.clear();
    await this.afterCommit();
  }
}
