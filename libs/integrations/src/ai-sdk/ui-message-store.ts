import { MessageStore, type Saved, type SaveOptions, type StoreOptions } from './message-store.js';
import { checkIds, planUISave } from './ui-plan.js';

/** The AI SDK's UI messages on one branch. Give `UIMessage`, or your own kind of it, as the type. */
export class UIMessageStore<
  Message extends { id: string; role: string; parts: unknown[] } = {
    id: string;
    role: string;
    parts: unknown[];
  },
> extends MessageStore<Message, UIMessageStore<Message>> {
  constructor(key: string, options: StoreOptions = {}) {
    super(key, options, 'ai-sdk-ui');
  }

  async save(messages: readonly Message[], options: SaveOptions = {}): Promise<Saved> {
    const list = this.encoded(messages);
    checkIds(list);
    return this.inTurn(async () => {
      const { saved } = await this.write(
        () => planUISave(this.reader, list, options.edit),
        options,
      );
      return saved;
    });
  }

  protected on(branch: string): UIMessageStore<Message> {
    return new UIMessageStore(this.session.key, { ...this.connection, branch });
  }
}
