// Reads an OpenClaw transcript entry's id, parent and any compaction in it, and warns of content that an import lacks.

import { quote, required } from '#domain';
import { fieldsIn, isFields, listIn, objectsIn, type Fields } from '../core/fields.js';
import { idIn } from '../core/lines.js';
import type { LineReading, Notices } from '../core/log.js';
import type { MessageView } from '../core/view.js';
import { pi } from '../pi/codec.js';
import { pollIn } from './heartbeats.js';
import { metadataOf } from './messages.js';

/** The version number of OpenClaw's transcript format, which extends that of the pi agent (versions 1 to 3). */
export const VERSION = 4;

const KNOWN_TYPES: readonly unknown[] = [
  'session',
  'message',
  'custom_message',
  'branch_summary',
  'compaction',
  'reset',
  'leaf',
  'model_change',
  'thinking_level_change',
  'session_info',
  'label',
  'custom',
];

const piLog = required(pi.log, 'log');

const isCurrent = (version: unknown): boolean => version === VERSION || version === `${VERSION}`;

/** Whether the line is the header of an OpenClaw transcript. A header with `sessionKey`, from SQLite, may have any version. */
export const isHeader = (line: Fields): boolean =>
  line.type === 'session' &&
  typeof line.id === 'string' &&
  'timestamp' in line &&
  (typeof line.sessionKey === 'string' || (isCurrent(line.version) && 'cwd' in line));

export const isEntry = (line: Fields): boolean => isHeader(line) || piLog.owns(line);

/**
 * Whether a re-import may rewind the branch when this line differs from what is stored. OpenClaw rewrites entries in place, and
 * reuses session keys for new transcripts. False for messages that Anabranch wrote, which lack `__openclaw`.
 */
export const replacesStored = (line: Fields): boolean =>
  line.type === 'session'
    ? 'sessionKey' in line
    : line.type !== 'message' || isFields(fieldsIn(line.message).__openclaw);

export function readEntry(line: Fields, view: MessageView | undefined): LineReading {
  const { facts, claims, settings } = piLog.read(line, view);
  if (!KNOWN_TYPES.includes(line.type)) return { facts, claims: {} };
  // A `leaf` line marks a branch switch. It takes `appendParentId` as its id, because the next line names that as its parent.
  if (line.type === 'leaf' && line.appendParentId !== line.targetId)
    return { facts: { ...facts, id: idIn(line.appendParentId) ?? facts.id }, claims };
  if (line.type === 'reset') {
    const compacts = { keepFrom: idIn(line.firstKeptEntryId) };
    return { facts: { ...facts, final: true }, claims: { ...claims, compacts } };
  }
  const message = fieldsIn(line.message);
  const poll = pollIn(message);
  const { kind } = fieldsIn(message.provenance);
  const isInjected = poll === 'prompt' || kind === 'internal_system' || kind === 'inter_session';
  const endsPoll = message.role === 'user' || undefined;
  return {
    facts: { ...facts, poll, aside: isInjected || facts.aside },
    claims: { ...claims, endsPoll },
    settings,
  };
}

const isImage = ({ kind, contentType }: Fields): boolean =>
  kind === 'image' || (typeof contentType === 'string' && contentType.startsWith('image/'));

function shortensResults({ prunedToolResults, frozenToolResults }: Fields): boolean {
  const isCut = (result: unknown): boolean => 'texts' in fieldsIn(result);
  return listIn(prunedToolResults).length > 0 || listIn(frozenToolResults).some(isCut);
}

function warningOf(line: Fields): string | undefined {
  const { type, version, customType, data, message } = line;
  if (typeof type === 'string' && !KNOWN_TYPES.includes(type))
    return `The transcript has entries of the type ${quote(type)}, which Anabranch does not know. They are stored, but are in no context.`;
  if (type === 'session' && typeof version === 'number' && version > VERSION)
    return `The transcript is of version ${version}, and was read as version ${VERSION}. OpenClaw may send its model something else.`;
  if (customType === 'openclaw.cache-ttl' && shortensResults(fieldsIn(data)))
    return 'OpenClaw sends its model shortened copies of some tool results. The import has them whole.';
  if (objectsIn(metadataOf(fieldsIn(message)).media).some(isImage))
    return 'Some prompts came with images that OpenClaw keeps in its "media" folder. The import does not have those files.';
  return undefined;
}

export const noticesOf = (line: Fields, index: number): Notices => ({
  title: piLog.notices?.(line, index)?.title,
  warning: warningOf(line),
});
