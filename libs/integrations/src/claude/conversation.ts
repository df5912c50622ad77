import type { Branch } from '#client';
import { Conversation } from '../conversation.js';
import { sessionIdOf, type Place } from './places.js';

/** A Claude session as a branch. A restore or a merge reaches the model with the next `resume`. */
export class ClaudeConversation extends Conversation<ClaudeConversation> {
  /** For `query({ options: { resume } })`. Each fork has its own. */
  readonly sessionId: string;

  /** Use `ClaudeSessionStore.conversation`. */
  constructor(
    place: Place,
    private readonly flush: () => Promise<void>,
  ) {
    super(place.session, place.branch);
    this.sessionId = sessionIdOf(place);
  }

  protected on(branch: string): ClaudeConversation {
    return new ClaudeConversation({ session: this.session, branch }, this.flush);
  }

  /** It is the queries that read the branch, and so they hold the lasting fences. */
  protected override async handle(): Promise<Branch> {
    await this.flush();
    // Opening would make a deleted session again.
    await this.session.branch(this.branch);
    return this.session.open(this.branch);
  }
}
