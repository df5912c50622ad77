import {
  branchNamed,
  detailsOf,
  entryWithId,
  messagesOf,
  type Job,
  type NewMessage,
  type NewSummary,
  type Session,
} from '#domain';
import { summaryMessages, viewOf } from '#formats';
import { bodyOf, type SessionRepository } from '#repository';
import type { SourceMessage, SummaryRequest } from '#summarizer';
import { LoadedBodies } from '../engine/bodies.js';
import { newMessage } from '../messages/new-messages.js';

/** A summary is written in the format of the message that it follows. */
export function formatOfTarget(session: Session, branch: string | undefined): string {
  return branchNamed(session, branch).move.head.path.lastFormat ?? detailsOf(session).format;
}

export function newSummary(summarizer: string, text: string, targetFormat: string): NewSummary {
  const { format, texts } = summaryMessages(targetFormat, text);
  const message = (json: string): NewMessage =>
    newMessage(format, json, JSON.parse(json), 'summary');
  return {
    summarizer,
    text: bodyOf(JSON.stringify(text)),
    format,
    messages: {
      opening: message(texts.opening),
      summary: message(texts.summary),
      closing: message(texts.closing),
    },
  };
}

/** What the job covers, as a summariser reads it. */
export async function summaryRequest(
  sessions: SessionRepository,
  session: Session,
  job: Job,
): Promise<SummaryRequest> {
  const covered = messagesOf(job.covers.map((id) => entryWithId(session, id))).filter(
    // The line beside an earlier summary only keeps the turns in order.
    ({ entry, message }) => entry.kind !== 'merge' || message.role === 'assistant',
  );
  const bodies = await LoadedBodies.of(sessions, session, [
    job.instructions,
    ...covered.map(({ message }) => message.body),
  ]);

  const threads = new Map<string, SourceMessage[]>();
  for (const { entry, message } of covered) {
    const view = viewOf(message.format, bodies.parsed(message.body));
    if (!view) continue;
    const thread = threads.get(entry.branch) ?? [];
    threads.set(entry.branch, thread);
    thread.push({ ...view, entry: entry.id, isSummary: entry.kind === 'merge' });
  }
  return {
    threads: Array.from(threads, ([branch, messages]) => ({ branch, messages })),
    instructions: job.instructions && (bodies.parsed(job.instructions) as string),
  };
}
