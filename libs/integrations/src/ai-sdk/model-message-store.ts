import type { Branch } from '#client';
import { MessageStore, type Saved, type SaveOptions, type StoreOptions } from './message-store.js';
import { planAppend, planModelSave, type Seen } from './model-plan.js';
import type { Path } from './path.js';

/** Maps each loaded or saved message to what its caller had seen, so that concurrent requests can be told apart. */
const SEEN = new WeakMap<object, Seen & { readonly key: string }>();

/** Stores the AI SDK's model messages on one branch. Pass `ModelMessage` as the type argument. */
export class ModelMessageStore<
  Message extends { role: string; content: unknown } = { role: string; content: unknown },
> extends MessageStore<Message, ModelMessageStore<Message>> {
  private seen: Seen | undefined;

  constructor(key: string, options: StoreOptions = {}) {
    super(key, options, 'ai-sdk');
  }

  async save(messages: readonly Message[], options: SaveOptions = {}): Promise<Saved> {
    const list = this.encoded(messages);
    const given = [...messages];
    return this.queue.run(async () => {
      const seen =
        given
          .map((message) => SEEN.get(message))
          .findLast((one) => one?.key === this.session.key) ?? this.seen;
      const planning = (): ReturnType<typeof planModelSave> =>
        planModelSave(this.reader, list, { edit: options.edit, seen });
      const { plan, saved, epoch } = await this.write(planning, options);
      // If the list was only a prefix of the branch, nothing was written, so what the caller has seen is unchanged.
      if (plan.from ?? plan.add.length > 0)
        this.markSeen(given, { epoch, entries: [...plan.matched, ...saved.entries] });
      return saved;
    });
  }

  /** Appends messages. Throws `stale_write` if a rewind has removed messages that this store loaded. */
  async append(
    messages: readonly Message[],
    options: Pick<SaveOptions, 'usage'> = {},
  ): Promise<Saved> {
    const list = this.encoded(messages);
    return this.queue.run(async () => {
      const { seen } = this;
      const { saved, epoch } = await this.write(() => planAppend(this.reader, list, seen), options);
      // If this store has never loaded, its messages depend on no earlier ones, so there is nothing to track.
      if (seen) this.seen = { epoch, entries: [...seen.entries, ...saved.entries] };
      return saved;
    });
  }

  override async restore(...request: Parameters<Branch['restore']>): ReturnType<Branch['restore']> {
    const restored = await super.restore(...request);
    this.seen = undefined;
    return restored;
  }

  protected loaded({ epoch, messages: stored }: Path, messages: readonly Message[]): void {
    this.markSeen(messages, { epoch, entries: stored.map(({ entry }) => entry) });
  }

  protected onBranch(branch: string): ModelMessageStore<Message> {
    return new ModelMessageStore(this.session.key, { ...this.connection, branch });
  }

  private markSeen(messages: readonly Message[], seen: Seen): void {
    const mark = { ...seen, key: this.session.key };
    this.seen = mark;
    for (const message of messages) SEEN.set(message, mark);
  }
}
