import { isBesideSummary, isSummary, type PlacedMessage, type Session } from '#domain';
import { viewOf } from '#formats';
import type { SessionRepository } from '#session-store';
import type { SourceMessage } from '#summarizer';
import { LoadedBodies } from '../../platform/storage/bodies.js';
import { callRecords } from './call-records.js';

/** Stored messages in the form that the summariser reads. */
export async function sourceMessages(
  sessions: SessionRepository,
  session: Session,
  all: readonly PlacedMessage[],
): Promise<SourceMessage[]> {
  const wanted = all.filter((placed) => !isBesideSummary(placed));
  const bodies = await LoadedBodies.of(
    sessions,
    session,
    wanted.map(({ message }) => message.body),
  );
  const recorded = await callRecords(sessions, session, wanted);
  return wanted.flatMap((placed) => {
    const { entry, message } = placed;
    const view = viewOf(message.format, bodies.parsed(message.body));
    const kind = { isSummary: isSummary(placed), isInjected: message.line?.aside === true };
    if (!view) return [];
    const records = recorded.get(placed);
    const parts = view.parts.map((part) =>
      records && part.type === 'result' ? { ...part, records } : part,
    );
    return { ...view, parts, ...kind, entry: entry.id };
  });
}
