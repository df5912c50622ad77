import { MessageStore, type Saved, type SaveOptions, type StoreOptions } from './message-store.js';
import type { Path } from './path.js';
import { checkIds, planUISave } from './ui-plan.js';

/** Stores the AI SDK's UI messages on one branch. Pass `UIMessage`, or your subtype of it, as the type argument. */
export class UIMessageStore<
  Message extends { id: string; role: string; parts: unknown[] } = {
    id: string;
    role: string;
    parts: unknown[];
  },
> extends MessageStore<Message, UIMessageStore<Message>> {
  /** Maps each UI message's id to the id of the entry that stored the message when this store last read or wrote it. */
  private readonly seen = new Map<unknown, string>();

  constructor(key: string, options: StoreOptions = {}) {
    super(key, options, 'ai-sdk-ui');
  }

  async save(messages: readonly Message[], options: SaveOptions = {}): Promise<Saved> {
    const list = this.encoded(messages);
    checkIds(list);
    return this.queue.run(async () => {
      const { plan, saved } = await this.write(
        () => planUISave(this.reader, list, { edit: options.edit, seen: this.seen }),
        options,
      );
      this.loaded(plan.path);
      for (const [at, entry] of saved.entries.entries())
        this.seen.set(plan.add[at]?.message.id, entry);
      return saved;
    });
  }

  protected onBranch(branch: string): UIMessageStore<Message> {
    return new UIMessageStore(this.session.key, { ...this.connection, branch });
  }

  protected loaded({ messages }: Path): void {
    for (const { message, entry } of messages) this.seen.set(message.id, entry);
  }
}
