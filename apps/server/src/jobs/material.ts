import { Injectable } from '@nestjs/common';
import {
  branchNamed,
  contextOf,
  entryWithId,
  isInConversation,
  isOnPath,
  isUneditedSince,
  messagesAsMerged,
  messagesOf,
  shownBetween,
  withAllCovered,
  type Entry,
  type MergeJob,
  type Session,
} from '#domain';
import { SessionRepository } from '#repository';
import type { SourceMessage, SummaryRequest, Thread } from '#summarizer';
import { sourceMessages } from './source-messages.js';

export type Material = Pick<SummaryRequest, 'threads' | 'mayCite'>;

/** Whatever is on the path, or was merged into it. */
const leadsTo =
  (session: Session, end: Entry) =>
  (id: string): boolean => {
    const entry = session.entries.get(Number(id.slice(1)));
    return entry?.id === id && (isOnPath(entry, end) || end.path.covered.has(id));
  };

/** Reads what a summary is to be made of. */
@Injectable()
export class MaterialReader {
  constructor(private readonly sessions: SessionRepository) {}

  async ofMerge(session: Session, job: MergeJob): Promise<Material> {
    const covers = job.covers.map((id) => entryWithId(session, id));
    const byBranch = new Map<string, SourceMessage[]>();
    const sources = job.sources.map(({ entry }) => entryWithId(session, entry));
    const brought = messagesOf(covers, (entry) => messagesAsMerged(entry, sources));
    for (const message of await sourceMessages(this.sessions, session, brought)) {
      const { branch } = entryWithId(session, message.entry);
      if (!byBranch.get(branch)?.push(message)) byBranch.set(branch, [message]);
    }
    const covered = new Set(withAllCovered(covers).map(({ id }) => id));
    return {
      threads: Array.from(byBranch, ([branch, messages]) => threadOf(session, branch, messages)),
      mayCite: (id) => covered.has(id),
    };
  }

  /** The context at `head`, as far as `end`. Its first system messages stay, or are no part of the work. */
  async ofContext(session: Session, branch: string, head: Entry, end = head): Promise<Material> {
    const context = contextOf(head, end);
    const start = context.findIndex(({ message }) => message.role !== 'system');
    const messages = await sourceMessages(
      this.sessions,
      session,
      start === -1 ? [] : context.slice(start),
    );
    const isEarlier = leadsTo(session, end);
    return {
      threads: [threadOf(session, branch, messages)],
      mayCite: (id) => isEarlier(id) || id === head.path.compacted?.id,
    };
  }

  /** The last digest and what has happened since, if that is less than the context. */
  async ofDigest(session: Session, branch: string, head: Entry): Promise<Material> {
    const last = session.jobs.get(session.digests.written ?? '');
    const goesOn =
      last &&
      isInConversation(last.target, head) &&
      isUneditedSince(last.target, head) &&
      last.target.path.compacted === head.path.compacted;
    if (!last?.summary || !goesOn) return this.ofContext(session, branch, head);

    const [json = ''] = await this.sessions.texts(session, [last.summary.text]);
    const parts = [{ type: 'text', text: JSON.parse(json) as string } as const];
    const earlier = { entry: last.target.id, role: 'assistant', parts, isSummary: true } as const;
    const since = await sourceMessages(this.sessions, session, shownBetween(last.target, head));
    return {
      threads: [threadOf(session, branch, [earlier, ...since])],
      mayCite: leadsTo(session, head),
    };
  }
}

function threadOf(session: Session, branch: string, messages: readonly SourceMessage[]): Thread {
  return { branch, title: branchNamed(session, branch).title, messages };
}
