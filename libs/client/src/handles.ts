import type { Answer } from '#contract';
import { ContextReader } from './context-reader.js';
import { AnabranchError } from './error.js';
import type { Exact } from './exact.js';
import { SessionRoutes } from './session-routes.js';
import type {
  AppendOptions,
  CheckpointOptions,
  CompactOptions,
  Context,
  ContextOptions,
  Effect,
  EffectOptions,
  Fences,
  ForkOptions,
  Job,
  MergeOptions,
  RestoreOptions,
  State,
  StatePatch,
  Target,
  WaitOptions,
  Write,
} from './types.js';

type Position = Omit<Answer<'BranchWritten'>, 'revision'>;
type VersionFence = Pick<Fences, 'ifVersion'>;

/** A session on the server. Its methods name a branch or a fence only if you pass one. `Branch` does both for you. */
export class Session extends SessionRoutes {
  /** A fenced handle on a branch. Opening `main` creates the session if there is none. */
  async open(name = 'main'): Promise<Branch> {
    try {
      return new Branch(this, await this.branch(name));
    } catch (error) {
      const isNew = error instanceof AnabranchError && error.code === 'session_not_found';
      if (!isNew || name !== 'main') throw error;
      await this.put();
      return new Branch(this, await this.branch(name));
    }
  }
}

/**
 * One writer's hold on one branch. Others may append and merge beside it, but once anyone else has
 * rewound the branch, its writes fail with `stale_write` until it has read the `context` again.
 */
export class Branch {
  readonly name: string;
  private lastKnown: Position;
  private readonly reader: ContextReader;

  /** Use `Session.open`. */
  constructor(
    readonly session: Session,
    position: Position,
  ) {
    this.name = position.branch;
    this.lastKnown = position;
    this.reader = new ContextReader(session, this.name);
  }

  /** The last position up to which this handle has read or written everything itself. */
  get seen(): Omit<Position, 'branch'> {
    const { head, version, epoch } = this.lastKnown;
    return { head, version, epoch };
  }

  /** A copy that is the caller's to change. Without options, only what is new since the last one is fetched. */
  async context<Message = unknown>(options: ContextOptions = {}): Promise<Context<Message>> {
    const before = this.lastKnown;
    const context =
      Object.keys(options).length === 0
        ? await this.reader.read()
        : await this.session.context({ ...options, ref: this.name });
    this.afterRead(context, before);
    return context as Context<Message>;
  }

  /** Brings what `context()` returned up to date in place, at the cost of what has changed alone. */
  async refresh<Message>(context: Context<Message>): Promise<Context<Message>> {
    const before = this.lastKnown;
    await this.reader.update(context);
    this.afterRead(context, before);
    return context;
  }

  async append(
    messages: readonly unknown[],
    options: AppendOptions & VersionFence = {},
  ): Promise<Answer<'Appended'>> {
    const { version } = this.lastKnown;
    const ifVersion = options.ifVersion ?? (options.replaceLast ? version : undefined);
    const answer = await this.session.append(messages, {
      ...options,
      ...this.fence(),
      ifVersion,
      seen: version,
    });
    const followsWhatWasSeen = ifVersion === version || answer.parent === this.lastKnown.head;
    if (followsWhatWasSeen && answer.landed.length === 0) this.advanceTo(answer);
    return answer;
  }

  async patchState(
    patch: StatePatch | Exact,
    options: Write = {},
  ): Promise<Answer<'StateWritten'>> {
    const answer = await this.session.patchState(patch, { ...options, ...this.fence() });
    return this.afterStateChange(answer);
  }

  async putState(state: State | Exact, options: Write = {}): Promise<Answer<'StateWritten'>> {
    const answer = await this.session.putState(state, { ...options, ...this.fence() });
    return this.afterStateChange(answer);
  }

  checkpoint(name: string, options: CheckpointOptions = {}): Promise<Answer<'CheckpointSaved'>> {
    return this.session.saveCheckpoint(name, { ...options, ...this.fence() });
  }

  /** Refused if the branch has been rewound since this handle last read it. */
  queueEffect(kind: string, options: EffectOptions = {}): Promise<Effect> {
    return this.session.queueEffect(kind, { ...options, ...this.fence() });
  }

  /** A handle on a new branch, which starts at this one's head unless `from` says otherwise. */
  async fork(name: string, options: ForkOptions = {}): Promise<Branch> {
    return new Branch(this.session, await this.session.fork(name, { ...options, ...this.fence() }));
  }

  async restore(ref: string, options: RestoreOptions = {}): Promise<Answer<'Restored'>> {
    const answer = await this.session.restore(ref, { ...options, ...this.fence() });
    this.advanceTo(answer);
    return answer;
  }

  /** Merges into this branch, and resolves when the job is `done` or `waiting` for a tool result. */
  async merge(sources: readonly string[], options: MergeOptions & WaitOptions = {}): Promise<Job> {
    const { onProgress, ...request } = options;
    const job = await this.session.merge(sources, { ...request, ...this.fence() });
    return this.finish(job, { onProgress });
  }

  /** Resolves when the compaction is `done`. Read the `context` again afterwards. */
  async compact(options: CompactOptions & WaitOptions & VersionFence = {}): Promise<Job> {
    const { onProgress, ...request } = options;
    return this.finish(await this.session.compact({ ...request, ...this.fence() }), { onProgress });
  }

  private async finish(started: Job, options: WaitOptions): Promise<Job> {
    const job = await this.session.settled(started, options);
    if (job.status === 'done' || job.status === 'waiting') return job;
    const { code, detail } = job.error ?? {
      code: 'job_cancelled',
      detail: `Job ${job.id} was cancelled.`,
    };
    throw new AnabranchError(code, detail, { job });
  }

  private fence(): Target {
    return { branch: this.name, ifEpoch: this.lastKnown.epoch };
  }

  private afterRead({ head, version, epoch }: Context, before: Position): void {
    // A name that is no branch any more gives no position, and the old fence stays.
    if (version === null || epoch === null) return;
    const read = { branch: this.name, head, version, epoch };
    // No other answer has overtaken this one, so it stands even if it is lower, as after a backup is restored.
    if (this.lastKnown === before) this.lastKnown = read;
    else this.advanceTo(read);
  }

  private afterStateChange(answer: Answer<'StateWritten'>): Answer<'StateWritten'> {
    if (answer.parent === this.lastKnown.head) this.advanceTo(answer);
    return answer;
  }

  /** Answers can arrive out of order, and an old one must not bring an old epoch back. */
  private advanceTo({ branch, head, version, epoch }: Position): void {
    if (version > this.lastKnown.version) this.lastKnown = { branch, head, version, epoch };
  }
}
