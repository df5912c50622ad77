import type { Branch, CheckpointOptions, ForkOptions, Job, MergeOptions, Session } from '#client';

type Restore = Branch['restore'];

/** One branch of a session as a framework's agent has it, with the four verbs that every adapter gives. */
export abstract class Conversation<Self> {
  private opening: Promise<Branch> | undefined;

  protected constructor(
    /** The client's own session, for everything else. */
    readonly session: Session,
    readonly branch: string,
  ) {}

  async checkpoint(name: string, options?: CheckpointOptions): ReturnType<Branch['checkpoint']> {
    return (await this.handle()).checkpoint(name, options);
  }

  /** The same kind of conversation on a new branch, which starts here unless `from` says otherwise. */
  async fork(name: string, options?: ForkOptions): Promise<Self> {
    await (await this.handle()).fork(name, options);
    return this.on(name);
  }

  async restore(ref: string, options?: Parameters<Restore>[1]): ReturnType<Restore> {
    return (await this.handle()).restore(ref, options);
  }

  /** Brings one summary of the sources, unless `strategy` says otherwise, and waits for it. */
  async merge(sources: readonly string[], options?: MergeOptions): Promise<Job> {
    return (await this.handle()).merge(sources, options);
  }

  protected abstract on(branch: string): Self;

  /** Fenced: after somebody else's rewind its writes are refused, until its `context` is read again. */
  protected handle(): Promise<Branch> {
    return (this.opening ??= this.session.open(this.branch).catch((error: unknown) => {
      this.opening = undefined;
      throw error;
    }));
  }
}
