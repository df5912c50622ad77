// Records the branch's epoch when each agent run begins. A restore changes the epoch, which marks the run as undone.

import type { Ask } from './asking.js';
import type { Fence } from './protocol.js';

/** What produced an outgoing message, which is usually a run of the agent. */
export interface Origin {
  readonly sessionKey: string;
  readonly startedAt: number;
  fence?: Fence | undefined;
  /** Set once a restore is known to have undone the run, so that the store need not be asked again. */
  isStale?: boolean;
}

interface Run extends Origin {
  endedAt?: number;
  /** Set for a sub-agent's run, which takes its branch and epoch from the run that spawned it. */
  isSpawned?: boolean;
  /** Set if this run passes on a sub-agent's result: that sub-agent's run. */
  announced?: Run | undefined;
  /** The last thing that the model said. */
  text?: string | undefined;
}

/** How long a run is remembered after its end, since its reply may be sent later. */
const KEEP_MS = 600_000;
/** How long a run is remembered if OpenClaw never reports its end. */
const MAX_RUN_MS = 7 * 24 * 3_600_000;

export class Runs {
  private readonly byId = new Map<string, Run>();

  constructor(private readonly ask: Ask) {}

  /**
   * Records the start of an agent run. OpenClaw reports a start for each model that it tries, and only the first counts. A
   * run that passes on the result of `subagent` takes that sub-agent's branch and epoch, so that a restore undoes both runs.
   */
  async begin(runId: string, sessionKey: string, subagent?: string): Promise<void> {
    const known = this.byId.get(runId);
    if (known) {
      delete known.endedAt;
      return;
    }
    const now = Date.now();
    for (const [id, { startedAt, endedAt = now }] of this.byId)
      if (now - endedAt > KEEP_MS || now - startedAt > MAX_RUN_MS) this.byId.delete(id);
    const run: Run = { sessionKey, startedAt: now };
    this.byId.set(runId, run);
    const source = subagent === undefined ? undefined : this.of(subagent).at(-1);
    if (source?.isSpawned) run.announced = source;
    const { fence } = run.announced ?? (await this.ask(sessionKey, { step: 'fence' }));
    run.fence ??= fence;
  }

  /** Gives a sub-agent's run the branch and epoch of its parent's run. It may be called before or after `begin`. */
  spawned(runId: string, sessionKey: string, parentKey: string): void {
    const fence = this.of(parentKey).at(-1)?.fence;
    if (!fence) return;
    const run = this.byId.get(runId) ?? { sessionKey, startedAt: Date.now() };
    this.byId.set(runId, Object.assign(run, { fence, isSpawned: true }));
  }

  end(runId: string, text: string | undefined): void {
    const run = this.byId.get(runId);
    if (run) Object.assign(run, { endedAt: Date.now(), text: text?.trim() });
  }

  silence(sessionKey: string): void {
    for (const run of this.of(sessionKey))
      if (run.endedAt === undefined) Object.assign(run, { isStale: true, endedAt: Date.now() });
  }

  async isRunningStale(sessionKey: string): Promise<boolean> {
    const last = this.of(sessionKey).at(-1);
    const isRunning = (): boolean => last?.endedAt === undefined;
    // Check `isRunning` again after asking the store: if the run has ended meanwhile, the caller would stop the next turn.
    return last !== undefined && isRunning() && (await this.isStale(last)) && isRunning();
  }

  withId(runId: string | undefined): Origin | undefined {
    return runId === undefined ? undefined : this.byId.get(runId);
  }

  /** Finds the agent run that wrote this reply text, for the outgoing messages that OpenClaw reports without a run id. */
  findByReply(sessionKey: string, text: string): Origin | undefined {
    const runs = this.of(sessionKey);
    const hasThatReply = (run: Run | undefined): boolean => !!run?.text && run.text === text.trim();
    if (hasThatReply(runs.at(-1))) return runs.at(-1);
    // If the agent does not pass on a sub-agent's result, OpenClaw sends that result itself.
    return runs.findLast((run) => hasThatReply(run.announced));
  }

  /** Asks now whether a restore has undone the chat's last run, because the store may be down when that run replies. */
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
