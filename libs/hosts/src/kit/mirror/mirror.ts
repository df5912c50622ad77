// Keeps a conversation and a branch in step. An import cannot do that: after a merge or a restore,
// the host's transcript is no longer the branch's lines byte for byte.

import { randomBytes } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { Anabranch, Session } from '#client';
import { hasCode, plain, usageError } from '#terminal';
import type { Conversation, Host, Prepared, Settings } from '../host.js';
import type { Request } from '../protocol.js';
import type { Store } from '../store.js';
import { batchesOf } from './batches.js';
import { firstLink, firstSaidBy } from './first-link.js';
import { compare, hasLine, type Standing } from './standing.js';
import { labelsOf, withLabels } from './labels.js';
import { positionIn, type Link, type Links, type Position } from './links.js';
import { asPatch, NO_SETTINGS, updated, type StoredSettings } from './settings.js';

const TRIES = 5;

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
  private readonly links: Links;
  private epoch = 0;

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
  private get dataRules(): string[] | undefined {
    return this.request.dataRules?.length ? this.request.dataRules : undefined;
  }

  /** A command as the user types it in this host. */
  typed(command: string): string {
    return this.host.commandPrefix + command;
  }

  /** Where this conversation is. Call `sync` first. */
  place(): Place {
    if (!this.link) throw usageError('This conversation has no messages yet.');
    const { key, branch, head } = this.link;
    return { session: this.client.session(key), head, fence: { branch, ifEpoch: this.epoch } };
  }

  /** Stores the transcript's new lines, and the host's settings. */
  async sync(): Promise<void> {
    const { conversation } = this;
    await conversation.settle?.();
    this.settings = (await conversation.settings?.()) ?? this.request;
    for (let tries = 1; ; tries++) {
      try {
        this.link = (await this.links.get(conversation.id)) ?? (await this.linkAnew());
        if (this.link) await this.follow(this.link);
        if (!this.isInStep || (await this.staysLeft())) return;
        await this.describe();
        await this.sendLines();
        await this.sendSettings();
        return;
      } catch (error) {
        if (tries === TRIES) throw error;
        if (hasCode(error, 'session_not_found')) await this.afterDeletion();
        else if (!hasCode(error, 'stale_write')) throw error;
      }
    }
  }

  async remember(changes: Partial<Link>): Promise<void> {
    if (!this.link) return;
    await this.links.set(this.conversation.id, (this.link = { ...this.link, ...changes }));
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
    settings: StoredSettings,
  ): Promise<void> {
    const { link } = this;
    const stays = link?.key === key && link.branch === position.branch;
    const previous = stays ? link.previous : link && { key: link.key, branch: link.branch };
    if (id !== this.conversation.id) await this.remember({ isLeft: true });
    await this.links.set(id, { key, ...positionIn(position), ...cursor, previous, settings });
  }

  /**
   * A host still writes to a conversation that a command has left, such as that command's output. On
   * the branch, those lines would make the loaded conversation diverge. So they wait for a new reply.
   */
  private async staysLeft(): Promise<boolean> {
    const { link, conversation, host } = this;
    if (!link?.isLeft) return false;
    const reply = await firstSaidBy('assistant', conversation.stepsAfter(link), host);
    if (reply !== undefined) await this.remember({ isLeft: undefined });
    return reply === undefined;
  }

  private async linkAnew(): Promise<Link | undefined> {
    const { conversation, host } = this;
    const session = this.client.session(conversation.key);
    const link =
      (await this.linkOfCopy()) ?? (await firstLink(session, conversation, host, this.dataRules));
    if (link) await this.links.set(conversation.id, link);
    return link;
  }

  /** If the original's session has been deleted, this fails, and so its lines are not stored again. */
  private async linkOfCopy(): Promise<Link | undefined> {
    const origin = await this.conversation.origin?.();
    const original = origin && (await this.links.get(origin.id));
    const cursor = original && (await origin.copiedThrough(original));
    if (!cursor) return undefined;
    const { key, branch, head } = original;
    const name = `fork-${randomBytes(3).toString('hex')}`;
    const fork = await this.client.session(key).fork(name, { from: head });
    this.notices.push(`This conversation is on new branch ${name}, from ${plain(branch)}.`);
    return { key, ...positionIn(fork), ...cursor, previous: { key, branch } };
  }

  /** What was deleted is never stored again. A chat cannot take another key, so it goes on in a new session. */
  private async afterDeletion(): Promise<void> {
    const { link, conversation } = this;
    const deleted = `Session ${plain(link?.key ?? conversation.key)} has been deleted`;
    if (!link || (conversation.project ?? conversation.parent) !== undefined)
      throw usageError(`${deleted}, so this conversation is no longer saved. Start a new one.`);
    const { key, file, offset, seal } = link;
    const empty = await this.client.session(key).put({ format: this.host.name });
    const cursor = { file, start: offset, offset, seal };
    await this.links.set(conversation.id, { key, ...positionIn(empty), ...cursor });
    this.notices.push(`${deleted}. This chat is saved again from here on.`);
  }

  /**
   * Moves the link past merges and the conversation's own lines. If the branch has diverged, the
   * conversation gets a branch of its own, but only once it has a new reply to keep.
   */
  private async follow(link: Link): Promise<void> {
    const { conversation } = this;
    const session = this.client.session(link.key);
    const name = plain(link.branch);
    const compared = await compare(session, link, conversation.id);
    if (!compared) {
      this.notices.push(
        `The store has lost the end of ${name}, so this conversation is stored again.`,
      );
      this.link = await this.linkAnew();
      return this.link && this.follow(this.link);
    }
    const { now, standing } = compared;
    [this.epoch, this.standing] = [now.epoch, standing];
    if (this.standing === 'merged') {
      const load = this.typed(`session switch ${name}`);
      this.notices.push(`${name} has news from elsewhere. To load it: ${load}`);
      await this.remember({ missed: link.branch });
    }
    if (this.isInStep) {
      if (now.version !== link.version) await this.remember(positionIn(now));
      return;
    }
    const reply = await firstSaidBy('assistant', conversation.stepsAfter(link), this.host);
    if (reply === undefined) return;
    const own = `${link.branch.slice(0, 200)}-${randomBytes(3).toString('hex')}`;
    const fork = await session.fork(own, { from: link.head });
    await this.moveTo(fork);
    await this.remember({ missed: link.branch });
    [this.epoch, this.standing] = [fork.epoch, 'same'];
    this.notices.push(
      `${name} has moved on without this conversation, which is now on ${plain(own)}.`,
    );
  }

  /** Gives the session its labels and data rules. The rules must be there before the lines that they cover. */
  private async describe(): Promise<void> {
    const { dataRules } = this;
    if (isDeepStrictEqual(this.link?.dataRules, dataRules ?? [])) return;
    const { session } = this.place();
    const labels = withLabels((await session.get()).labels, this.labels);
    await session.put({ labels, dataRules });
    await this.remember({ dataRules: dataRules ?? [] });
  }

  private async sendLines(): Promise<void> {
    const { conversation, host } = this;
    const steps = conversation.stepsAfter(this.link);
    for await (const step of batchesOf(steps, host, conversation.id)) {
      const { session, head, fence } = this.place();
      const unmoved = { branch: fence.branch, ifVersion: this.link?.version };
      let written;
      if ('rewindTo' in step) {
        written = await session.restore(await step.rewindTo(session, head), unmoved);
        // The restore has brought back the settings of that time, but the host has kept its own.
        await this.remember({ settings: undefined });
      } else {
        const { messages, format, meta, compacts } = step;
        // A compaction that is sent a second time must not move the checkpoint to after itself.
        if (compacts && head !== 'e0' && !(await hasLine(session, meta[0]?.id ?? '')))
          await this.saveAs(`before-compaction/${fence.branch}`);
        written = await session.append(messages, { format, meta, ...unmoved });
      }
      this.epoch = written.epoch;
      await this.remember({ ...positionIn(written), ...(await step.cursor()) });
    }
  }

  private async sendSettings(): Promise<void> {
    const stored = this.link?.settings;
    const settings = updated(stored ?? NO_SETTINGS, this.settings);
    const isUnknown = settings.model === undefined && this.settings.approvals === undefined;
    if (isUnknown || JSON.stringify(settings) === JSON.stringify(stored)) return;
    const { session, fence } = this.place();
    const unmoved = { branch: fence.branch, ifVersion: this.link?.version };
    const written = await session.patchState(asPatch(settings, this.host), unmoved);
    await this.remember({ ...positionIn(written), settings });
  }

  /** Saves an automatic checkpoint at the conversation's end, in place of the last one of that name. */
  async saveAs(name: string): Promise<void> {
    const { session, head, fence } = this.place();
    await session.saveCheckpoint(name, { ...fence, at: head, overwrite: true });
  }
}
