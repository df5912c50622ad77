// A Gemini CLI session file is a journal: a line may add a message, rewrite one, undo some, or replace them all.
// Replaying the lines gives the messages that Gemini CLI would resume with.

import { membersOf, objectOf } from '#json';
import { tryRead } from '../core/checks.js';
import type { Conversation, Journal } from '../core/document.js';
import { fieldsIn, stringIn, type Fields } from '../core/fields.js';
import { checksum } from '../core/lines.js';
import { resultIdsIn, textOf, type MessageView, type Part } from '../core/view.js';
import { elementsIn } from '../json/lenient.js';
import {
  CLEAR_MESSAGES,
  isRewind,
  isUpdate,
  namesSession,
  replacementIn,
  SUMMARY_TAG,
  warningOfType,
} from './records.js';
import { viewOfRecord } from './view.js';

/** The fields of a session that never change. They are stored as its first record. */
const HEADER_FIELDS = ['sessionId', 'projectHash', 'startTime', 'kind'];
const READ_FIELDS = [...HEADER_FIELDS, 'messages', 'summary', 'lastUpdated'];

const UNDONE_WARNING =
  'Gemini CLI took back the end of the session, and it is left out. If an earlier import stored it, restore the branch to before it.';

interface Message {
  readonly id: string;
  readonly text: string;
  /** Whether the message is sent to the model. True for an unreadable message, so that the import reports an error. */
  readonly isSent: boolean;
  /** A checksum of the message's content, excluding reasoning. */
  readonly contentHash: number;
  readonly isSummary: boolean;
  /** The ids of the calls whose results the message contains. */
  readonly answers: readonly string[];
  readonly role: MessageView['role'] | undefined;
}

function messageOf(text: string, value: Fields): Message | undefined {
  const id = stringIn(value.id);
  if (id === undefined) return undefined;
  const read = tryRead(() => ({ view: viewOfRecord(value) }));
  const { role, parts = [] } = read?.view ?? {};
  const isResults = role === 'user' && parts[0]?.type === 'result' && !parts.some(isText);
  return {
    id,
    text,
    isSent: read === undefined || read.view !== undefined,
    contentHash: checksum(read ? parts.filter(({ type }) => type !== 'reasoning') : text),
    isSummary: role === 'user' && textOf(parts.filter(isText)).includes(SUMMARY_TAG),
    answers: resultIdsIn(parts),
    role: isResults ? 'tool' : role,
  };
}

const isText = ({ type }: Part): boolean => type === 'text';

/** Returns the messages that are sent to the model, without tool results that are already stored with their calls. */
function sentMessages(messages: readonly Message[]): Message[] {
  let answered = new Set<string>();
  return messages.filter(({ isSent, role, answers }) => {
    if (!isSent) return false;
    if (role === 'tool') return !answers.every((id) => answered.has(id));
    answered = new Set(answers);
    return true;
  });
}

export class SessionReplay implements Journal {
  size = 0;
  private header: string | undefined;
  private ignored: string[] = [];
  private title: string | undefined;
  private time: unknown;
  /** The records from before Gemini CLI last replaced its history with a summary. */
  private readonly compressed: string[] = [];
  private readonly messages: Message[] = [];
  private readonly positions = new Map<string, number>();
  private endsWithUndo = false;
  private readonly warnings = new Set<string>();

  add(text: string, record: Fields): void {
    if (isRewind(record)) this.rewindTo(String(record.$rewindTo));
    else if (isUpdate(record)) this.update(text, record);
    else if (namesSession(record)) this.open(text, record);
    else if ('id' in record) this.put(this.read(text, record));
    else this.warnings.add('The file has records of an unknown kind, which are left out.');
  }

  conversation(): Conversation {
    const sent = sentMessages(this.messages).map(({ text }) => text);
    const texts = [
      ...(this.header === undefined ? [] : [this.header]),
      ...this.compressed,
      ...sent,
    ];
    return {
      field: 'messages',
      messages: texts.map((text) => ({ text })),
      title: this.title,
      time: this.time,
      ignored: this.ignored,
      warnings: [...this.warnings, ...(this.endsWithUndo ? [UNDONE_WARNING] : [])],
    };
  }

  private read(text: string, record: Fields): Message | undefined {
    const message = messageOf(text, record);
    const warning = message
      ? warningOfType(record)
      : 'Messages without an id are left out, as Gemini CLI does.';
    if (warning !== undefined) this.warnings.add(warning);
    return message;
  }

  private messagesIn(holder: string): Message[] {
    const texts = elementsIn(membersOf(holder).get('messages'));
    return texts.flatMap((text) => this.read(text, fieldsIn(JSON.parse(text))) ?? []);
  }

  /** Reads a header record. An older single-document session is a header that contains all the messages. */
  private open(text: string, record: Fields): void {
    const members = [...membersOf(text)];
    this.header ??= objectOf(members.filter(([name]) => HEADER_FIELDS.includes(name)));
    this.ignored = Object.keys(record).filter((name) => !READ_FIELDS.includes(name));
    this.describe(record);
    for (const message of this.messagesIn(text)) this.put(message);
  }

  private describe({ summary, lastUpdated }: Fields): void {
    this.title = stringIn(summary) ?? this.title;
    this.time = lastUpdated ?? this.time;
  }

  private put(message: Message | undefined): void {
    if (!message) return;
    const at = this.positions.get(message.id) ?? this.messages.length;
    if (at === this.messages.length && message.isSent) this.endsWithUndo = false;
    this.size += message.text.length - (this.messages[at]?.text.length ?? 0);
    this.positions.set(message.id, at);
    this.messages[at] = message;
  }

  /** Removes the message with this id and all later ones. Like Gemini CLI, removes all if the id is unknown. */
  private rewindTo(id: string): void {
    const removed = this.removeFrom(this.positions.get(id) ?? 0);
    this.endsWithUndo ||= removed.some(({ isSent }) => isSent);
  }

  private removeFrom(start: number): Message[] {
    const removed = this.messages.splice(start);
    for (const { id, text } of removed) {
      this.positions.delete(id);
      this.size -= text.length;
    }
    return removed;
  }

  private update(text: string, record: Fields): void {
    this.describe(fieldsIn(record.$set));
    if (replacementIn(record))
      this.replaceAll(this.messagesIn(membersOf(text).get('$set') ?? '{}'));
  }

  /**
   * Replaces the history, which Gemini CLI rewrites whenever it resumes. A message whose content is unchanged
   * keeps its original text, so that importing the file again only extends the branch.
   */
  private replaceAll(replacement: readonly Message[]): void {
    const [before, after] = [sentMessages(this.messages), sentMessages(replacement)];
    const isCompression =
      after[0]?.isSummary === true && after[0].contentHash !== before[0]?.contentHash;
    const isCleared = replacement.length === 0;
    const wasUndone = this.endsWithUndo;
    const known = new Map(this.removeFrom(0).map((message) => [message.id, message]));
    if ((isCompression || isCleared) && before.length > 0) {
      for (const { text } of before) {
        this.compressed.push(text);
        this.size += text.length;
      }
      this.compressed.push(CLEAR_MESSAGES);
    }
    for (const message of replacement) {
      const earlier = known.get(message.id);
      this.put(earlier?.contentHash === message.contentHash ? earlier : message);
    }
    const isShortened = after.length < before.length && after[0]?.id === before[0]?.id;
    const isEmptied = after.length === 0 && before.length > 0 && !isCleared;
    this.endsWithUndo = !isCompression && (wasUndone || isShortened || isEmptied);
  }
}
