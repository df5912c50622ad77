import type { Branch } from '#client';
import {
  MessageStore,
  type LoadOptions,
  type Saved,
  type SaveOptions,
  type StoreOptions,
} from './message-store.js';
import { planAppend, planModelSave, type Held } from './model-plan.js';
import type { Path } from './path.js';

/** By the messages of a list, so that requests which share a store, or do not, are told apart. */
const HELD = new WeakMap<object, Held & { readonly key: string }>();

/** The AI SDK's model messages on one branch. Give `ModelMessage` as the type. */
export class ModelMessageStore<
  Message extends { role: string; content: unknown } = { role: string; content: unknown },
> extends MessageStore<Message, ModelMessageStore<Message>> {
  private held: Held | undefined;

  constructor(key: string, options: StoreOptions = {}) {
    super(key, options, 'ai-sdk');
  }

  async save(messages: readonly Message[], options: SaveOptions = {}): Promise<Saved> {
    const list = this.encoded(messages);
    const given = [...messages];
    return this.inTurn(async () => {
      const held =
        given
          .map((message) => HELD.get(message))
          .findLast((one) => one?.key === this.session.key) ?? this.held;
      const planning = (): ReturnType<typeof planModelSave> =>
        planModelSave(this.reader, list, { edit: options.edit, held });
      const { plan, saved, epoch } = await this.write(planning, options);
      // A list that only stops short has replaced nothing yet, so its writer still holds the rest.
      if (plan.from ?? plan.add.length > 0)
        this.hold(given, { epoch, entries: [...plan.matched, ...saved.entries] });
      return saved;
    });
  }

  /** Adds messages at the end, unless a rewind has taken away what this store has loaded. */
  async append(
    messages: readonly Message[],
    options: Pick<SaveOptions, 'usage'> = {},
  ): Promise<Saved> {
    const list = this.encoded(messages);
    return this.inTurn(async () => {
      const { held } = this;
      const { saved, epoch } = await this.write(() => planAppend(this.reader, list, held), options);
      // A store that has loaded nothing answers nothing, so no rewind concerns it.
      if (held) this.held = { epoch, entries: [...held.entries, ...saved.entries] };
      return saved;
    });
  }

  override async restore(...request: Parameters<Branch['restore']>): ReturnType<Branch['restore']> {
    const restored = await super.restore(...request);
    this.held = undefined;
    return restored;
  }

  protected override async read(
    options: LoadOptions,
  ): Promise<{ path: Path; messages: Message[] }> {
    const { path, messages } = await super.read(options);
    if (options.ref === undefined)
      this.hold(messages, { epoch: path.epoch, entries: path.messages.map(({ entry }) => entry) });
    return { path, messages };
  }

  protected on(branch: string): ModelMessageStore<Message> {
    return new ModelMessageStore(this.session.key, { ...this.connection, branch });
  }

  private hold(messages: readonly Message[], held: Held): void {
    const mark = { ...held, key: this.session.key };
    this.held = mark;
    for (const message of messages) HELD.set(message, mark);
  }
}
