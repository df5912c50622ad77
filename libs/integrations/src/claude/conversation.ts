import type { Branch } from '#client';
import { Conversation } from '../conversation.js';
import { sessionIdOf, type Location } from './locations.js';

/** The branch behind a Claude session. The model sees a restore or a merge at the next `resume`. */
export class ClaudeConversation extends Conversation<ClaudeConversation> {
  /** The id to pass to `query({ options: { resume } })`. Each fork has its own. */
  readonly sessionId: string;

  /** Do not call this directly. Use `ClaudeSessionStore.conversation`. */
  constructor(
    location: Location,
    private readonly flush: () => Promise<void>,
  ) {
    super(location.session, location.branch);
    this.sessionId = sessionIdOf(location);
  }

  protected onBranch(branch: string): ClaudeConversation {
    return new ClaudeConversation({ session: this.session, branch }, this.flush);
  }

  /** Sends the transcript lines still waiting on disk, and then opens the branch afresh, at its current epoch. */
  protected override async handle(): Promise<Branch> {
    await this.flush();
    // Check that the session exists, because `open` would recreate a deleted one.
    await this.session.branch(this.branch);
    return this.session.open(this.branch);
  }
}
