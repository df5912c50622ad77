// Remembers where its branch stood when each run of the agent began. A restore after that makes the run stale.

import type { Ask } from './asking.js';
import type { Fence } from './protocol.js';

/** What a send comes from. Usually that is a run. */
export interface Origin {
  readonly sessionKey: string;
  readonly startedAt: number;
  fence?: Fence | undefined;
  /** Once that is known, it holds without the store. */
  isStale?: boolean;
}

interface Run extends Origin {
  endedAt?: number;
  /** The last thing that the model said. */
  text?: string | undefined;
}

/** How long after its end a run may still hand over a reply. */
const KEPT_MS = 600_000;
/** For a run whose end is never reported. */
const LONGEST_MS = 7 * 24 * 3_600_000;

export class Runs {
  private readonly byId = new Map<string, Run>();

  constructor(private readonly ask: Ask) {}

  /** A run may try several models, and only its first start counts. */
  async begin(runId: string, sessionKey: string): Promise<void> {
    const known = this.byId.get(runId);
    if (known) {
      delete known.endedAt;
      return;
    }
    const now = Date.now();
    for (const [id, { startedAt, endedAt = now }] of this.byId)
      if (now - endedAt > KEPT_MS || now - startedAt > LONGEST_MS) this.byId.delete(id);
    const run: Run = { sessionKey, startedAt: now };
    this.byId.set(runId, run);
    run.fence = (await this.ask(sessionKey, { step: 'fence' })).fence;
  }

  end(runId: string, text: string | undefined): void {
    const run = this.byId.get(runId);
    if (run) Object.assign(run, { endedAt: Date.now(), text: text?.trim() });
  }

  silence(sessionKey: string): void {
    for (const run of this.of(sessionKey)) if (run.endedAt === undefined) run.isStale = true;
  }

  withId(runId: string | undefined): Origin | undefined {
    return runId === undefined ? undefined : this.byId.get(runId);
  }

  /** OpenClaw does not name the run of every send, such as that of a heartbeat. */
  thatSaid(sessionKey: string, text: string): Origin | undefined {
    const last = this.of(sessionKey).at(-1);
    return last?.text && last.text === text.trim() ? last : undefined;
  }

  /** Finds out now whether the chat's last run is stale, since the store may be away when it replies. */
  async checkLast(sessionKey: string): Promise<void> {
    const last = this.of(sessionKey).at(-1);
    if (last) await this.isStale(last);
  }

  async isStale(origin: Origin): Promise<boolean> {
    const { sessionKey, fence } = origin;
    if (!origin.isStale && fence) {
      const { isStale } = await this.ask(sessionKey, { step: 'check', fence });
      if (isStale) origin.isStale = true;
    }
    return origin.isStale === true;
  }

  private of(sessionKey: string): Run[] {
    return [...this.byId.values()].filter((run) => run.sessionKey === sessionKey);
  }
}
