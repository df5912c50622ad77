// The stored form of an event. The format is public and must stay compatible: see docs/storage-format.md.

import { hash } from 'node:crypto';
import {
  EVENT_TYPES,
  Problem,
  type AppendedMessage,
  type Body,
  type BundleOrigin,
  type KeyedRequest,
  type NewEvent,
  type SessionEvent,
} from '#domain';

const SCHEMA_VERSION = 5;

/**
 * Returns the lowest schema version that can express the event. An older instance then reads every event that
 * it understands, and refuses the rest. Otherwise it would, for example, ignore an edit and show removed text.
 */
function versionOf({ type, data, actor }: NewEvent): number {
  if (type === 'EffectsReleased' || actor.mintedBy) return 5;
  if ((type === 'SessionCreated' || type === 'SessionUpdated') && data.dataRules) return 4;
  if (type === 'MergeRequested' && data.prose) return 3;
  if (type !== 'MessagesAppended') return 1;
  const isNewer = data.imported ?? data.trimmed ?? data.messages.some(needsVersion2);
  return isNewer ? 2 : 1;
}

const needsVersion2 = ({ edits, pending, resultsByTool, line }: AppendedMessage): boolean =>
  (edits ?? pending ?? resultsByTool ?? line?.final) !== undefined;

export type Envelope = SessionEvent & {
  readonly v: number;
  /** Set on the last event of a command. Readers apply none of a command's events until they reach this one. */
  readonly end?: true;
  readonly request?: KeyedRequest;
};

/** The location of bytes that were too large for their record. */
export interface ChunkRef {
  readonly stream: string;
  readonly revisions: readonly number[];
}

/** The first line of a stored record's header. It is not hashed, because it only says how this store keeps the event. */
export interface Frame {
  readonly hash: string;
  /** The previous event's hash. Set on `SessionDeleted`, because the previous event is then removed. */
  readonly previous?: string;
  readonly envelope?: ChunkRef;
  readonly payload?: ChunkRef;
  /** The session's real key, if the event's data names another one because the session was imported under a new key. */
  readonly key?: string;
  /** Set on the last event of each command in an imported session, except the final command: the import is not complete yet. */
  readonly more?: true;
  readonly imported?: BundleOrigin;
}

/** The header of a padding record, which only uses up a revision when an imported session does not start at revision 0. */
export const FILLER = '{"hash":""}\n';

/** The previous hash of a stream's first event. */
export const NO_HASH = '';

export const sha256 = (data: string | Uint8Array): string => hash('sha256', data);

export const chainHash = (previous: string, envelope: string): string =>
  sha256(previous + envelope);

export function bodyOf(json: string): Body {
  const content = Buffer.from(json);
  return { sha256: sha256(content), bytes: content.length, content };
}

export function writeEnvelope(event: NewEvent, ending?: { request?: KeyedRequest }): string {
  const { revision, type, time, actor, data, bodies } = event;
  return JSON.stringify({
    v: versionOf(event),
    revision,
    type,
    time,
    actor,
    data,
    bodies: bodies.length > 0 ? bodies.map(({ sha256, bytes }) => ({ sha256, bytes })) : undefined,
    request: ending?.request,
    end: ending && true,
  });
}

const KNOWN_TYPES = new Set<string>(EVENT_TYPES);

export function readEnvelope(text: string): Envelope {
  const envelope = parseStored(text) as Envelope;
  if (envelope.v <= SCHEMA_VERSION && KNOWN_TYPES.has(envelope.type)) return envelope;
  throw new Problem(
    'unreadable_store',
    `Revision ${envelope.revision} of a session was written by a newer Anabranch. Upgrade this one.`,
  );
}

export const writeHeader = (frame: Frame, envelope: string): string =>
  `${JSON.stringify(frame)}\n${frame.envelope ? '' : envelope}`;

export function readHeader(header: string): { frame: Frame; inlineEnvelope: string } {
  const lineEnd = header.indexOf('\n');
  const frame = parseStored(header.slice(0, lineEnd)) as Frame;
  return { frame, inlineEnvelope: header.slice(lineEnd + 1) };
}

export function damaged(what: string): Problem {
  return new Problem(
    'unreadable_store',
    `The stored session is damaged: ${what}. Verify it, and restore the data folder from a backup.`,
  );
}

function parseStored(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw damaged('an event is not JSON');
  }
}
