import type { Session } from '#client';
import { Conversation } from '../conversation.js';
import { FORMAT } from './records.js';

/** Separates the thread's name from the branch in a thread id. No other config field reaches subgraphs and snapshots. */
const ON_BRANCH = '@@';

export function partsOf(threadId: string): { name: string; branch: string } {
  const at = threadId.lastIndexOf(ON_BRANCH);
  if (at === -1) return { name: threadId, branch: 'main' };
  return { name: threadId.slice(0, at), branch: threadId.slice(at + ON_BRANCH.length) };
}

export const threadIdOf = (name: string, branch: string): string =>
  branch === 'main' && !name.includes(ON_BRANCH) ? name : name + ON_BRANCH + branch;

/** One branch of a thread. The next run with its `config` sees the result of any restore or merge. */
export class Thread extends Conversation<Thread> {
  readonly config: { readonly configurable: { readonly thread_id: string } };

  /** Do not call this directly. Use `AnabranchSaver.thread`. */
  constructor(
    session: Session,
    private readonly name: string,
    branch: string,
  ) {
    super(session, branch, FORMAT);
    this.config = { configurable: { thread_id: threadIdOf(name, branch) } };
  }

  protected override onBranch(branch: string): Thread {
    return new Thread(this.session, this.name, branch);
  }
}
