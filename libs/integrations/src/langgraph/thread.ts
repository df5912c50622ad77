import type { Session } from '#client';
import { Conversation } from '../conversation.js';
import { FORMAT } from './records.js';

/** LangGraph passes only the thread's id to subgraphs and snapshots, so the branch is a part of it. */
const ON_BRANCH = '@@';

export function partsOf(threadId: string): { name: string; branch: string } {
  const at = threadId.lastIndexOf(ON_BRANCH);
  if (at === -1) return { name: threadId, branch: 'main' };
  return { name: threadId.slice(0, at), branch: threadId.slice(at + ON_BRANCH.length) };
}

export const threadIdOf = (name: string, branch: string): string =>
  branch === 'main' && !name.includes(ON_BRANCH) ? name : name + ON_BRANCH + branch;

/** A thread's branch. The next run with its `config` sees what the four verbs have done. */
export class Thread extends Conversation<Thread> {
  readonly config: { readonly configurable: { readonly thread_id: string } };

  /** Use `AnabranchSaver.thread`. */
  constructor(
    session: Session,
    private readonly name: string,
    branch: string,
  ) {
    super(session, branch, FORMAT);
    this.config = { configurable: { thread_id: threadIdOf(name, branch) } };
  }

  protected override on(branch: string): Thread {
    return new Thread(this.session, this.name, branch);
  }
}
