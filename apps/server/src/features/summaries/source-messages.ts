import { isBesideSummary, isSummary, type PlacedMessage, type Session } from '#domain';
import { viewOf } from '#formats';
import type { BodyReader } from '#session-store';
import type { SourceMessage } from '#summarizer';
import { callRecords } from './call-records.js';

/** Stored messages in the form that the summariser reads. */
export async function sourceMessages(
  reader: BodyReader,
  session: Session,
  all: readonly PlacedMessage[],
): Promise<SourceMessage[]> {
  const wanted = all.filter((placed) => !isBesideSummary(placed));
  const refs = wanted.map(({ message }) => message.body);
  const bodies = await reader.load(session, refs);
  const recorded = await callRecords(reader, session, wanted);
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
