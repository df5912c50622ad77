import type {
  Branch,
  CheckpointOptions,
  ForkOptions,
  Format,
  Job,
  MergeOptions,
  Session,
} from '#client';
import { hasCode } from './has-code.js';

type Restore = Branch['restore'];

/** One branch of a session as a framework's agent has it, with the four verbs that every adapter gives. */
export abstract class Conversation<Self> {
  readonly #format: Format | undefined;

  protected constructor(
    /** The client's own session, for everything else. */
    readonly session: Session,
    readonly branch: string,
    /** Of a session that first use creates. Without it, the session must exist. */
    format?: Format,
  ) {
    this.#format = format;
  }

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

  /** A new one each time: a kept one would refuse all writes after the agent's own next rewind. */
  protected async handle(): Promise<Branch> {
    // Opening would create it in the default format, which a summary on an empty branch then takes.
    await this.session.branch(this.branch).catch(async (error: unknown) => {
      const isNew = hasCode(error, 'session_not_found') && this.branch === 'main';
      if (!isNew || this.#format === undefined) throw error;
      await this.session.put({ format: this.#format });
    });
    return this.session.open(this.branch);
  }
}
