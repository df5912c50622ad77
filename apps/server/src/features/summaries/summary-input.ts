import { Injectable } from '@nestjs/common';
import {
  beforeFork,
  branchNamed,
  contextOf,
  entryWithId,
  isInConversation,
  isOnPath,
  isUneditedSince,
  shownBetween,
  threadsOfMerge,
  withAllCovered,
  type Branch,
  type Entry,
  type MergeJob,
  type PinnedRef,
  type Session,
} from '#domain';
import { BodyReader } from '#session-store';
import type { SourceMessage, SummaryRequest, Thread } from '#summarizer';
import { sourceMessages } from './source-messages.js';

export type SummaryInput = Pick<SummaryRequest, 'threads' | 'beforeFork' | 'mayCite'>;

/** Makes a test for whether an entry is on the path to `end`, or was merged into that path. */
const isHistoryOf =
  (session: Session, end: Entry) =>
  (id: string): boolean => {
    const entry = session.entries.get(Number(id.slice(1)));
    return entry?.id === id && (isOnPath(entry, end) || end.path.covered.has(id));
  };

/** Loads the messages that a summary is made from. */
@Injectable()
export class SummaryInputReader {
  constructor(private readonly bodies: BodyReader) {}

  ofMerge(session: Session, job: MergeJob): Promise<SummaryInput> {
    const covers = job.covers.map((id) => entryWithId(session, id));
    return this.ofSources(session, branchNamed(session, job.branch).move.head, job.sources, covers);
  }

  /** Loads what a merge of these branches into `target` would summarise. */
  ofUnmerged(
    session: Session,
    target: Entry,
    branches: readonly Branch[],
    entries: readonly Entry[],
  ): Promise<SummaryInput> {
    const sources = branches.map(({ name, move }) => ({
      ref: name,
      branch: name,
      entry: move.head.id,
    }));
    return this.ofSources(session, target, sources, entries);
  }

  /** Loads the context at `head`, up to `end`. Leading system messages are left out, since they are not part of the work. */
  async ofContext(
    session: Session,
    branch: string,
    head: Entry,
    end = head,
  ): Promise<SummaryInput> {
    const context = contextOf(head, end);
    const start = context.findIndex(({ message }) => message.role !== 'system');
    const messages = await sourceMessages(
      this.bodies,
      session,
      start === -1 ? [] : context.slice(start),
    );
    const isEarlier = isHistoryOf(session, end);
    return {
      threads: [threadOf(session, branch, messages)],
      mayCite: (id) => isEarlier(id) || id === head.path.compacted?.id,
    };
  }

  /** Loads the session's last stored summary and the messages after it or, if that summary is outdated, the whole context. */
  async ofDigest(session: Session, branch: string, head: Entry): Promise<SummaryInput> {
    const last = session.jobs.get(session.digests.written ?? '');
    const stillApplies =
      last &&
      isInConversation(last.target, head) &&
      isUneditedSince(last.target, head) &&
      last.target.path.compacted === head.path.compacted;
    if (!last?.summary || !stillApplies) return this.ofContext(session, branch, head);

    const text = await this.bodies.string(session, last.summary.text);
    const parts = [{ type: 'text', text } as const];
    const earlier = { entry: last.target.id, role: 'assistant', parts, isSummary: true } as const;
    const since = await sourceMessages(this.bodies, session, shownBetween(last.target, head));
    return {
      threads: [threadOf(session, branch, [earlier, ...since])],
      mayCite: isHistoryOf(session, head),
    };
  }

  private async ofSources(
    session: Session,
    target: Entry,
    sources: readonly PinnedRef[],
    covers: readonly Entry[],
  ): Promise<SummaryInput> {
    const threads: Thread[] = [];
    for (const { name, branch, messages } of threadsOfMerge(session, sources, covers)) {
      const read = await sourceMessages(this.bodies, session, messages);
      if (read.length > 0) threads.push({ ...threadOf(session, branch, read), branch: name });
    }
    const heads = sources.map(({ entry }) => entryWithId(session, entry));
    const covered = new Set(withAllCovered(covers).map(({ id }) => id));
    return {
      threads,
      beforeFork: await sourceMessages(this.bodies, session, beforeFork(target, heads)),
      mayCite: (id) => covered.has(id),
    };
  }
}

function threadOf(session: Session, branch: string, messages: readonly SourceMessage[]): Thread {
  return { branch, title: branchNamed(session, branch).title, messages };
}
