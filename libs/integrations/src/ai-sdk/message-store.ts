import type { Branch, Format } from '#client';
import { clientOf, type Connection } from '../connection.js';
import { Conversation } from '../conversation.js';
import { hasCode } from '../has-code.js';
import { all } from '../paging.js';
import { decode, encode, invalid, type Json } from './encoding.js';
import { inWholeEntries, Reader, type Path, type Plan } from './path.js';

export interface StoreOptions extends Connection {
  /** `main` if absent. */
  readonly branch?: string;
}

export interface LoadOptions {
  /** Another branch, a checkpoint or a version, in place of this branch. */
  readonly ref?: string;
  /** All messages, for a page to show, in place of a summary of those that were compacted. */
  readonly full?: boolean;
}

export interface SaveOptions {
  /** Of the last step, since it is taken for the size of the context. */
  readonly usage?: { readonly inputTokens?: number; readonly outputTokens?: number };
  /** The branch is to hold just this list. What it has otherwise becomes an earlier version. */
  readonly edit?: boolean;
}

export interface Saved {
  /** One for each message that was sent. */
  readonly entries: readonly string[];
  /** After an edit: the ref of the conversation as it was. */
  readonly earlier?: string;
}

export interface Version {
  readonly ref: string;
  /** When it was replaced. */
  readonly time: string;
}

const EARLIER = 'earlier/';
/** Each lost race is another writer's success. */
const MOST_RACES = 100;
const NOTHING: Path = { head: 'e0', version: 0, epoch: 0, messages: [], entries: [] };

/** What the stores of model messages and of UI messages share. */
export abstract class MessageStore<Message, Self> extends Conversation<Self> {
  protected readonly reader: Reader;
  protected readonly connection: Connection;
  private latest: Promise<unknown> = Promise.resolve();

  protected constructor(
    key: string,
    options: StoreOptions,
    private readonly format: Format,
  ) {
    const client = clientOf(options);
    super(client.session(key), options.branch ?? 'main', format);
    this.connection = { client };
    this.reader = new Reader(this.session, this.branch, format);
  }

  /** The messages to send to the model. None for a key that is new. */
  load(options: LoadOptions = {}): Promise<Message[]> {
    return this.inTurn(async () => (await this.read(options)).messages);
  }

  /** Takes the whole conversation, and sends what is new in it. */
  abstract save(messages: readonly Message[], options?: SaveOptions): Promise<Saved>;

  /** The conversation as it was before each edit or regeneration, oldest first. */
  async versions(): Promise<Version[]> {
    try {
      const branches = await all((paging) => this.session.branches(paging));
      const checkpoints = await all((paging) => this.session.checkpoints(paging));
      const position = ({ ref }: Version): number => Number(ref.slice(EARLIER.length));
      return [
        ...branches
          .filter(({ forkedFrom, archived }) => forkedFrom?.branch === this.branch && !archived)
          .map(({ name, createdAt }) => ({ ref: name, time: createdAt })),
        ...checkpoints
          .filter(({ branch }) => branch === this.branch)
          .map(({ name, time }) => ({ ref: name, time })),
      ]
        .filter(({ ref }) => ref.startsWith(EARLIER))
        .sort((a, b) => position(a) - position(b));
    } catch (error) {
      if (hasCode(error, 'session_not_found')) return [];
      throw error;
    }
  }

  protected async read({ ref, full }: LoadOptions): Promise<{ path: Path; messages: Message[] }> {
    const reading = full ? this.reader.stored({ ref }) : this.reader.context(ref);
    const path = await reading.catch((error: unknown) => {
      if (this.isNew(error) && ref === undefined) return NOTHING;
      throw error;
    });
    return { path, messages: path.messages.map(({ message }) => decode(message) as Message) };
  }

  protected encoded(messages: readonly Message[]): Json[] {
    if (!Array.isArray(messages)) throw invalid('The messages must be an array.');
    return messages.map(encode);
  }

  /** A save that nobody awaited still comes before the next one, and before the next load. */
  protected inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.latest.then(work);
    this.latest = result.catch(() => undefined);
    return result;
  }

  /** Plans again whenever another writer has moved the branch in the meantime. */
  protected async write<Planned extends Plan>(
    planning: () => Promise<Planned>,
    { usage }: SaveOptions,
  ): Promise<{ plan: Planned; saved: Saved; epoch: number }> {
    for (let races = 1; ; races++) {
      const plan = inWholeEntries(await this.creating(planning));
      try {
        return { plan, ...(await this.carryOut(plan, usage)) };
      } catch (error) {
        if (!hasCode(error, 'stale_write') || races === MOST_RACES) throw error;
        await new Promise((resolve) => setTimeout(resolve, Math.random() * races * 10));
      }
    }
  }

  /** A save that nobody awaited comes first. */
  protected override async handle(): Promise<Branch> {
    await this.latest;
    return super.handle();
  }

  private isNew(error: unknown): boolean {
    return hasCode(error, 'session_not_found') && this.branch === 'main';
  }

  private async creating<Result>(work: () => Promise<Result>): Promise<Result> {
    try {
      return await work();
    } catch (error) {
      if (!this.isNew(error)) throw error;
      await this.session.put({ format: this.format });
      return work();
    }
  }

  private async carryOut(
    { path, from, isEdit, add }: Plan,
    usage: SaveOptions['usage'],
  ): Promise<{ saved: Saved; epoch: number }> {
    if (!from && add.length === 0) return { saved: { entries: [] }, epoch: path.epoch };
    const earlier = from && isEdit ? await this.keep(path) : undefined;
    const { entries, epoch } = await this.session.append(
      add.map(({ message }) => message),
      {
        branch: this.branch,
        ifVersion: path.version,
        format: this.format,
        meta: add.map(({ meta }) => meta),
        replaceLast: from && path.entries.length - path.entries.indexOf(from.entry),
        // Some providers report no counts.
        usage: usage?.inputTokens === undefined ? undefined : usage,
      },
    );
    return { saved: { entries, earlier }, epoch };
  }

  /** No two branches share a version, so a name that is taken is from an earlier try at this edit. */
  private async keep({ version }: Path): Promise<string> {
    const name = `${EARLIER}${version}`;
    const target = { branch: this.branch, ifVersion: version };
    await this.session
      .fork(name, { ...target, title: 'Before an edit' })
      .catch((error: unknown) => {
        // A token that is confined to a branch may not fork.
        if (hasCode(error, 'forbidden')) return this.session.saveCheckpoint(name, target);
        throw error;
      })
      .catch((error: unknown) => {
        if (!hasCode(error, 'name_taken')) throw error;
      });
    return name;
  }
}
