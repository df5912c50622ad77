// One conversation and its branch, for the length of one request.

import type { Anabranch, Session } from '#client';
import { hasCode, plain, usageError } from '#terminal';
import type { Conversation, Host, Prepared, Settings } from '../host.js';
import type { Request } from '../protocol.js';
import type { Store } from '../store.js';
import { labelsOf } from './labels.js';
import { positionIn, type Link, type Links, type Position } from './links.js';
import type { StoredSettings } from './settings.js';
import type { Standing } from './standing.js';

export interface Place {
  readonly session: Session;
  readonly head: string;
  readonly fence: { readonly branch: string; readonly ifEpoch: number };
}

export interface Surroundings {
  readonly host: Host;
  readonly client: Anabranch;
  readonly links: Links;
  readonly store: Store;
}

export class Mirror {
  readonly host: Host;
  readonly client: Anabranch;
  readonly labels: Record<string, string>;
  readonly allowedDataRules: readonly string[];
  /** What the user should be told of the last sync. */
  readonly notices: string[] = [];
  /** How the branch compares with the conversation. Undefined while the conversation has no branch. */
  standing: Standing | undefined;
  settings: Settings = {};
  link: Link | undefined;
  readonly links: Links;
  /** The branch's epoch at the last sync. */
  epoch = 0;

  constructor(
    { host, client, links, store }: Surroundings,
    readonly request: Request,
    readonly conversation: Conversation,
  ) {
    [this.host, this.client, this.links] = [host, client, links];
    this.labels = labelsOf(host, conversation, store.user);
    this.allowedDataRules = store.allowedDataRules;
  }

  /** The branch holds all of this conversation, and no other. */
  get isInStep(): boolean {
    return this.standing === 'same' || this.standing === 'merged';
  }

  /** Undefined if there are none, so that a session is given only rules that exist. */
  get dataRules(): string[] | undefined {
    return this.request.dataRules?.length ? this.request.dataRules : undefined;
  }

  /** A command as the user types it in this host. */
  typed(command: string): string {
    return this.host.commandPrefix + command;
  }

  /** A command inside a sentence. Without a prefix, only quotes set it apart from the other words. */
  mentioned(command: string): string {
    return this.host.commandPrefix ? this.typed(command) : `"${command}"`;
  }

  /** Where this conversation is. Call `sync` first. */
  place(): Place {
    if (!this.link) throw usageError('This conversation has no messages yet.');
    const { key, branch, head } = this.link;
    return { session: this.client.session(key), head, fence: { branch, ifEpoch: this.epoch } };
  }

  async remember(changes: Partial<Link>): Promise<void> {
    if (!this.link) return;
    await this.links.set(this.conversation.id, (this.link = { ...this.link, ...changes }));
  }

  /** Adds the notices of a sync that ran in the background, when nobody could be told. */
  async recallUntold(): Promise<void> {
    if (!this.link?.untold) return;
    this.notices.unshift(...this.link.untold);
    await this.remember({ untold: undefined });
  }

  /** This conversation goes on on another branch, which has the same messages. */
  moveTo(position: Position): Promise<void> {
    const previous = this.link && { key: this.link.key, branch: this.link.branch };
    return this.remember({ ...positionIn(position), previous, missed: undefined });
  }

  /** From now on, what the host adds to the prepared conversation goes to this branch. */
  async adopt(
    { id, cursor }: Prepared,
    { key }: Session,
    position: Position,
    settings: StoredSettings | undefined,
  ): Promise<void> {
    const { link } = this;
    const stays = link?.key === key && link.branch === position.branch;
    const previous = stays ? link.previous : link && { key: link.key, branch: link.branch };
    if (id !== this.conversation.id) await this.remember({ isLeft: true });
    await this.links.set(id, { key, ...positionIn(position), ...cursor, previous, settings });
  }

  /** Saves an automatic checkpoint at the conversation's end, in place of the last one of that name. */
  async saveAs(name: string): Promise<void> {
    const { session, head, fence } = this.place();
    try {
      await session.saveCheckpoint(name, { ...fence, at: head, overwrite: true });
    } catch (error) {
      // A name that a branch has taken, or that is too long, must not stop the turns from being stored.
      if (!hasCode(error, 'name_taken', 'invalid_request')) throw error;
      this.notices.push(
        `Checkpoint ${plain(name)} was not saved. ${plain((error as Error).message)}`,
      );
    }
  }
}
