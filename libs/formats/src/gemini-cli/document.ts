// Reads Gemini CLI's single-document files: older sessions, and the chats that `/chat save` writes.

import { elementsOf } from '#json';
import type { Conversation, DocumentReader } from '../core/document.js';
import { fieldsIn, listIn, stringIn } from '../core/fields.js';
import { membersIn } from '../json/lenient.js';
import { isContent, namesSession, SETUP } from './records.js';
import { SessionReplay } from './replay.js';

const isSession = (document: unknown): boolean =>
  namesSession(fieldsIn(document)) && Array.isArray(fieldsIn(document).messages);

/** Whether the document is a chat saved by Gemini CLI. A list of Gemini API messages alone could be from any program. */
function isSavedChat(document: unknown): boolean {
  const { history = document, authType } = fieldsIn(document);
  const first = fieldsIn(listIn(history)[0]);
  const opening = stringIn(fieldsIn(listIn(first.parts)[0]).text) ?? '';
  return isContent(first) && (typeof authType === 'string' || SETUP.test(opening));
}

/** Reads a saved chat: an object with a `history` list or, from older versions, the bare list. */
function savedChat(text: string): Conversation {
  const members = membersIn(text);
  const history = members.get('history');
  return {
    field: history === undefined ? '' : 'history',
    messages: Array.from(elementsOf(history ?? text), (content) => ({ text: content })),
    ignored: [...members.keys()].filter((name) => name !== 'history'),
  };
}

export const documentReader: DocumentReader = {
  owns: (document) => isSession(document) || isSavedChat(document),

  idOf: (document) => stringIn(fieldsIn(document).sessionId),

  read(text, document) {
    if (!isSession(document)) return savedChat(text);
    const replay = new SessionReplay();
    replay.add(text, fieldsIn(document));
    return replay.conversation();
  },
};
