// Gives access to OpenClaw's durable delivery queue, whose public API can neither list nor remove entries.

export interface Delivery {
  readonly id: string;
  readonly enqueuedAt: number;
  readonly channel: string;
  readonly to: string;
  readonly retryCount: number;
  /** Set while OpenClaw is trying to send this queued message: the time at which its lease on the message ends. */
  readonly availableAt?: number;
  readonly session?: { readonly key?: string };
  readonly mirror?: { readonly sessionKey?: string };
  readonly preparedBatch: {
    readonly entries: readonly { readonly payload?: { readonly text?: string } }[];
  };
}

export interface QueueModule {
  drainPendingDeliveries(options: {
    drainKey: string;
    logLabel: string;
    cfg: unknown;
    log: Record<'info' | 'warn' | 'error', (line: string) => void>;
    selectEntry(entry: Delivery): { match: boolean; bypassBackoff?: boolean };
    deliver(): Promise<never>;
  }): Promise<void>;
}

export interface ErrorModule {
  PlatformMessageNotDispatchedError: new (
    message: string,
    options: { retryable: boolean },
  ) => Error;
}

export type LoadQueue = () => Promise<QueueModule & ErrorModule>;

const ignore = (): void => undefined;

export class DeliveryQueue {
  private drains = 0;

  constructor(
    private readonly config: unknown,
    private readonly load: LoadQueue,
  ) {}

  async list(): Promise<Delivery[]> {
    const entries: Delivery[] = [];
    const collect = (entry: Delivery): boolean => {
      entries.push(entry);
      return false;
    };
    await this.drain(collect, () => Promise.reject(new Error('No entry was selected.')));
    return entries;
  }

  /**
   * Keeps OpenClaw from sending a queued message until `mustDrop` resolves. The message is then dropped (true), or
   * left for a later attempt (false). A message that is already being sent is not affected.
   */
  async withhold(id: string, mustDrop: () => Promise<boolean>): Promise<void> {
    const { PlatformMessageNotDispatchedError } = await this.load();
    await this.drain(
      (entry) => entry.id === id,
      async () => {
        const retryable = !(await mustDrop());
        const reason = retryable ? 'Anabranch held it back.' : 'Anabranch has cancelled it.';
        throw new PlatformMessageNotDispatchedError(reason, { retryable });
      },
    );
  }

  private async drain(
    select: (entry: Delivery) => boolean,
    deliver: () => Promise<never>,
  ): Promise<void> {
    const queue = await this.load();
    await queue.drainPendingDeliveries({
      // Use a new key each time, because OpenClaw skips a pass over its queue while another with the same key is running.
      drainKey: `anabranch:${++this.drains}`,
      logLabel: 'Anabranch',
      cfg: this.config,
      log: { info: ignore, warn: ignore, error: ignore },
      selectEntry: (entry) => ({ match: select(entry), bypassBackoff: true }),
      deliver,
    });
  }
}
