// Keeps a transcript and a branch in step. An import cannot do that: after a merge or a restore,
// the file that Claude Code goes on in is no longer the branch's lines byte for byte.

import { randomBytes } from 'node:crypto';
import type { Session } from '#client';
import { isFields } from '#formats';
import { hasCode, usageError } from '../failure.js';
import type { Invocation } from '../invocation.js';
import { plain } from '../render/text.js';
import { batchesOf } from './batches.js';
import { Links, type Link } from './links.js';
import { recordIn, type Transcript } from './transcript.js';

const TRIES = 5;

export type Position = Pick<Link, 'branch' | 'head' | 'version'>;

export interface Place {
  readonly session: Session;
  readonly head: string;
  readonly fence: { readonly branch: string; readonly ifEpoch: number };
}

const positionIn = ({ branch, head, version }: Position): Position => ({ branch, head, version });

export class Mirror {
  /** The branch holds all of this conversation, and no other. */
  isInStep = false;
  private readonly links: Links;
  private link: Link | undefined;
  private epoch = 0;

  constructor(
    readonly run: Invocation,
    private readonly transcript: Transcript,
  ) {
    this.links = new Links(run.settings);
  }

  /** Where this conversation is. Call `sync` first. */
  place(): Place {
    if (!this.link) throw usageError('This conversation has no messages yet.');
    const { key, branch, head } = this.link;
    return { session: this.run.client.session(key), head, fence: { branch, ifEpoch: this.epoch } };
  }

  /** Stores the new lines, and gives what the user should know. */
  async sync(): Promise<string[]> {
    const notices: string[] = [];
    for (let tries = 1; ; tries++) {
      try {
        this.link = (await this.links.get(this.transcript.id)) ?? (await this.firstLink());
        if (!this.link) return notices;
        const link = await this.reconcile(this.link, notices);
        if (link) await this.send(link);
        this.isInStep = link !== undefined;
        return notices;
      } catch (error) {
        if (hasCode(error, 'session_not_found')) {
          throw usageError(
            `Session ${plain(this.link?.key ?? '')} has been deleted, so this conversation is no longer saved. To start another, use /branch or /clear.`,
          );
        }
        if (!hasCode(error, 'stale_write') || tries === TRIES) throw error;
      }
    }
  }

  /** This transcript goes on on another branch, which has the same conversation. */
  async moveTo(position: Position): Promise<void> {
    if (this.link) await this.remember({ ...this.link, ...positionIn(position) });
  }

  /** A new transcript of the conversation at an entry. */
  async write(session: Session, entry: string): Promise<Transcript> {
    const { bytes } = await session.exportFile({ ref: entry, format: 'claude-code', as: 'lines' });
    return this.transcript.writeSibling(bytes);
  }

  /** From now on, what Claude Code adds to that transcript goes to this branch. */
  async adopt(transcript: Transcript, { key }: Session, position: Position): Promise<string> {
    const size = await transcript.size();
    const known = { start: size, offset: size, seal: await transcript.sealAt(size) };
    await this.links.set(transcript.id, { key, ...positionIn(position), ...known });
    return transcript.id;
  }

  private async remember(link: Link): Promise<Link> {
    await this.links.set(this.transcript.id, link);
    return (this.link = link);
  }

  private async hasReplyAfter(offset: number): Promise<boolean> {
    for await (const line of this.transcript.linesFrom(offset)) {
      const { type, message } = recordIn(line.toString()) ?? {};
      if (type === 'assistant' && isFields(message) && message.model !== '<synthetic>') return true;
    }
    return false;
  }

  /** The key is the one that `anabranch import` gives the file, and the session may have come from there. */
  private async firstLink(): Promise<Link | undefined> {
    const { transcript } = this;
    if (!(await this.hasReplyAfter(0))) return undefined;
    const session = this.run.client.session(transcript.id);
    const main = await session.open().then(({ seen }) => ({ ...seen, branch: 'main' }));
    let [position, size]: [Position, number] = [main, 0];
    if (main.head === 'e0') {
      await session.put({ format: 'claude-code' });
    } else {
      for await (const line of transcript.linesFrom(0)) size += line.length;
      const target = { format: 'claude-code', branch: 'main', ifEpoch: main.epoch } as const;
      position = await session.import(() => transcript.bytes(0, size), target);
    }
    const known = { start: size, offset: size, seal: await transcript.sealAt(size) };
    return this.remember({ key: session.key, ...positionIn(position), ...known });
  }

  /**
   * Follows the branch past merges and this transcript's own lines. If it has gone another way, this
   * conversation gets a branch of its own, but only once it has more to keep than bookkeeping.
   */
  private async reconcile(link: Link, notices: string[]): Promise<Link | undefined> {
    const session = this.run.client.session(link.key);
    const now = await session.branch(link.branch);
    this.epoch = now.epoch;
    if (now.version === link.version && !now.archived) return link;

    const { base, to } = await session.diff({ from: link.head, to: now.head });
    const others = to.entries.filter(
      ({ meta, job }) =>
        job !== undefined || !isFields(meta) || meta.transcript !== this.transcript.id,
    );
    const isAnotherWay =
      base !== link.head || others.some(({ kind, job }) => kind === 'message' && !job);
    const name = plain(link.branch);
    if (!isAnotherWay && !now.archived) {
      if (others.some(({ job }) => job))
        notices.push(`${name} has news from elsewhere. To load it: /session switch ${name}`);
      return this.remember({ ...link, ...positionIn(now) });
    }
    if (!(await this.hasReplyAfter(link.offset))) return undefined;
    const own = `${link.branch.slice(0, 200)}-${randomBytes(3).toString('hex')}`;
    const fork = await session.fork(own, { from: link.head });
    this.epoch = fork.epoch;
    notices.push(`${name} has moved on without this conversation, which is now on ${plain(own)}.`);
    return this.remember({ ...link, ...positionIn(fork) });
  }

  private async send(from: Link): Promise<void> {
    const { transcript } = this;
    const session = this.run.client.session(from.key);
    // Claude Code takes a failed reply out of the file again. What is known is then skipped by its id.
    const isIntact = from.seal === (await transcript.sealAt(from.offset));
    let link = from;
    for await (const batch of batchesOf(transcript, isIntact ? from.offset : from.start)) {
      const { messages, end, ...options } = batch;
      const fence = { branch: link.branch, ifVersion: link.version };
      const written = await session.append(messages, { ...options, ...fence });
      this.epoch = written.epoch;
      const seal = await transcript.sealAt(end);
      link = await this.remember({ ...link, ...positionIn(written), offset: end, seal });
    }
  }
}
