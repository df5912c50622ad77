import { QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import { refIn, type Answer, type TranscriptQuery } from '#contract';
import {
  callersOf,
  entryWithId,
  headAfter,
  lastShared,
  listOpenCalls,
  messagesAt,
  Problem,
  readableFrom,
  readableThrough,
  resolveRef,
  type BodyRef,
  type Entry,
  type Message,
  type Resolved,
  type Session,
} from '#domain';
import { viewOf, type CallPart, type MessageView } from '#formats';
import type { Streamed } from '#json';
import { batchesIn, BodyReader, SessionLoader, type LoadedBodies } from '#session-store';
import { SessionQuery } from '../../platform/cqrs/bus.js';
import { listOf } from '../../platform/http/lists.js';
import { readAt } from '../common/positions.js';
import { messagesIn, stateBody } from './entry-presenter.js';
import { transcriptItemOf, type EntryContent } from './transcript-items.js';

export class GetTranscript extends SessionQuery<TranscriptQuery, Streamed<Answer<'Transcript'>>> {}

const shownAt = (head: Entry, entry: Entry): readonly Message[] =>
  entry.compaction ? messagesIn(entry) : messagesAt(head, entry);

function refsOf(session: Session, head: Entry, entry: Entry): (BodyRef | undefined)[] {
  const callers = [...new Set(callersOf(entry).values())].map((id) => entryWithId(session, id));
  const messages = [entry, ...callers].flatMap((one) => shownAt(head, one));
  return [stateBody(entry), ...messages.map(({ body }) => body)];
}

function contentReader(
  session: Session,
  head: Entry,
  bodies: LoadedBodies,
): (entry: Entry) => EntryContent {
  const read = new Map<Entry, MessageView[]>();
  const viewsOf = (entry: Entry): MessageView[] => {
    const views =
      read.get(entry) ??
      shownAt(head, entry).flatMap(({ format, body }) => viewOf(format, bodies.parsed(body)) ?? []);
    read.set(entry, views);
    return views;
  };
  const callIn = (entry: Entry, id: string): CallPart | undefined =>
    viewsOf(entry)
      .flatMap(({ parts }) => parts)
      .find((part): part is CallPart => part.type === 'call' && part.id === id);

  return (entry) => {
    const state = stateBody(entry);
    const calls = [...callersOf(entry)].flatMap(([id, caller]) => {
      const call = callIn(entryWithId(session, caller), id);
      return call ? [[id, { entry: caller, call }] as const] : [];
    });
    return { views: viewsOf(entry), state: state && bodies.text(state), calls: new Map(calls) };
  };
}

/** Finds the conversation that the page is from, and the position of the page's first item. */
function pageStart(
  session: Session,
  request: TranscriptQuery,
): { resolved: Resolved; start: number } {
  const { around, start, limit } = request;
  const resolved = resolveRef(session, refIn(request));
  if (around === undefined) {
    const length = readableThrough(resolved.entry, resolved.entry);
    return { resolved, start: start ?? Math.max(0, length - limit) };
  }
  if (start !== undefined)
    throw new Problem('invalid_request', 'Give either "start" or "around", and not both.');
  const { entry } = resolveRef(session, around);
  const head = headAfter(session, entry, resolved.entry);
  return {
    resolved: head === resolved.entry ? resolved : resolveRef(session, head.id),
    start: Math.max(0, readableThrough(head, entry) - 1 - Math.floor(limit / 2)),
  };
}

@QueryHandler(GetTranscript)
export class GetTranscriptHandler implements IQueryHandler<GetTranscript> {
  constructor(
    private readonly loader: SessionLoader,
    private readonly bodies: BodyReader,
  ) {}

  async execute({ input }: GetTranscript): Promise<Streamed<Answer<'Transcript'>>> {
    const session = await this.loader.load(input);
    const { resolved, start } = pageStart(session, input.request);
    const head = resolved.entry;
    const { tokens, state, openCalls } = head.path;
    const length = readableThrough(head, head);
    const { limit, against, full } = input.request;
    const shared = against && lastShared(resolveRef(session, against).entry, head);

    const refs = (entry: Entry): (BodyRef | undefined)[] => refsOf(session, head, entry);
    const items = await listOf(batchesIn(readableFrom(head, start, limit), refs), async (batch) => {
      const bodies = await this.bodies.load(session, batch.flatMap(refs));
      const contentOf = contentReader(session, head, bodies);
      return batch.map((entry) => transcriptItemOf(entry, head, contentOf(entry), full));
    });
    return {
      ...readAt(session, resolved),
      length,
      tokens,
      contextWindow: state?.window ? state.window : null,
      openToolCalls: listOpenCalls(openCalls),
      shared: shared ? { entry: shared.id, length: readableThrough(head, shared) } : undefined,
      items,
    };
  }
}
