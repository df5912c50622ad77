import { Injectable } from '@nestjs/common';
import type { Answer } from '#api';
import type { BodyRef, Entry, GraphNode, Message, Session } from '#domain';
import { excerpt, kindOfLine, stateChanges, textOf, viewOf } from '#formats';
import { membersOf, RawJson } from '#json';
import { SessionRepository } from '#repository';
import { LoadedBodies } from '../engine/bodies.js';

const PREVIEW_LENGTH = 160;
const BYTES_AT_ONCE = 16 * 2 ** 20;

export type Glimpse = Pick<Answer<'Entry'>, 'id' | 'kind' | 'role' | 'preview'>;

const messagesIn = ({ compaction, messages }: Entry): readonly Message[] =>
  compaction?.messages[0] ? compaction.messages : messages;

/** Of a merge's or a compaction's messages, the one that holds the summary. */
function mainMessage(entry: Entry): Message | undefined {
  const messages = messagesIn(entry);
  return messages.find(({ role }) => role === 'assistant') ?? messages[0];
}

function stateBody({ kind, path }: Entry): BodyRef | undefined {
  return kind === 'state' ? path.state?.body : undefined;
}

function previewOf(entry: Entry, bodies: LoadedBodies): string {
  const state = stateBody(entry);
  if (state) return [...membersOf(bodies.text(state)).keys()].join(', ');
  const message = mainMessage(entry);
  if (!message) return '';
  const value = bodies.parsed(message.body);
  const view = viewOf(message.format, value);
  const text = view
    ? textOf(view.parts)
    : message.line
      ? kindOfLine(value)
      : bodies.text(message.body);
  return excerpt(text, PREVIEW_LENGTH);
}

function entryView(entry: Entry, bodies: LoadedBodies): Answer<'Entry'> {
  const { id, parent, kind, branch, stamp, path, origin, usage, seen, compaction } = entry;
  const message = mainMessage(entry);
  return {
    id,
    parent: parent?.id ?? null,
    kind,
    branch,
    ...stamp,
    format: message?.format ?? null,
    role: message?.role ?? null,
    preview: previewOf(entry, bodies),
    tokens: path.tokens,
    message: bodies.exact(message?.body),
    meta: bodies.exact(message?.meta),
    messages:
      kind === 'merge' || kind === 'compaction'
        ? messagesIn(entry).map(({ body }) => bodies.exact(body))
        : undefined,
    resumes: entry.resumes?.id,
    through: compaction?.through.id,
    state:
      kind === 'state'
        ? { mode: path.state?.mode ?? 'replace', value: bodies.exact(stateBody(entry)) }
        : undefined,
    job: entry.merge?.job ?? compaction?.job,
    covers: (origin ?? entry).covers?.map((covered) => covered.id),
    origin: origin && {
      entry: origin.id,
      branch: origin.branch,
      actor: origin.stamp.actor,
      time: origin.stamp.time,
    },
    usage: usage && bodies.exact(usage.body),
    seen,
  };
}

@Injectable()
export class EntryPresenter {
  constructor(private readonly sessions: SessionRepository) {}

  async stateChanges(
    session: Session,
    before: Entry,
    after: Entry,
  ): Promise<Answer<'Diff'>['to']['stateChanges']> {
    if (before.path.state === after.path.state) return [];
    const changes = stateChanges(
      await this.sessions.stateAt(session, before),
      await this.sessions.stateAt(session, after),
    );
    return changes.map(({ field, from = 'null', to = 'null' }) => ({
      field,
      from: new RawJson(from),
      to: new RawJson(to),
    }));
  }

  async entries(session: Session, entries: readonly Entry[]): Promise<Answer<'Entry'>[]> {
    const refs = entries.flatMap((entry) => [
      stateBody(entry),
      entry.usage?.body,
      ...messagesIn(entry).flatMap(({ body, meta }) => [body, meta]),
    ]);
    const bodies = await LoadedBodies.of(this.sessions, session, refs);
    return entries.map((entry) => entryView(entry, bodies));
  }

  /** Reads what the entries start with, and gives a function that says it for any of them. */
  async glimpses(session: Session, entries: readonly Entry[]): Promise<(entry: Entry) => Glimpse> {
    const previews = new Map<Entry, string>();
    const refOf = (entry: Entry): BodyRef | undefined =>
      stateBody(entry) ?? mainMessage(entry)?.body;
    let [page, bytes] = [[] as Entry[], 0];
    for (const [at, entry] of entries.entries()) {
      page.push(entry);
      bytes += refOf(entry)?.bytes ?? 0;
      if (bytes < BYTES_AT_ONCE && at < entries.length - 1) continue;
      const bodies = await LoadedBodies.of(this.sessions, session, page.map(refOf));
      for (const read of page) previews.set(read, previewOf(read, bodies));
      [page, bytes] = [[], 0];
    }
    return (entry) => ({
      id: entry.id,
      kind: entry.kind,
      role: mainMessage(entry)?.role ?? null,
      preview: previews.get(entry) ?? '',
    });
  }

  async nodes(session: Session, nodes: readonly GraphNode[]): Promise<Answer<'Graph'>['nodes']> {
    const glimpseOf = await this.glimpses(
      session,
      nodes.map(({ entry }) => entry),
    );
    return nodes.map(({ entry, parent, folded, leftBehind }) => ({
      ...glimpseOf(entry),
      parent: parent?.id ?? null,
      folded,
      mergedFrom: entry.merge?.sources.map(({ id }) => id) ?? [],
      branch: entry.branch,
      actor: entry.stamp.actor,
      time: entry.stamp.time,
      leftBehind,
    }));
  }
}
