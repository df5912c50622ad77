import { erasedAt, type Message, type Session } from '#domain';
import { ERASED, eraseMessage } from '#formats';
import { compact } from '#json';

/**
 * Whether a message in a file is the original of a stored one that has been erased. Nothing is kept of the erased text,
 * so the two are compared without any of their content, by what is left: roles, ids, times and the shape of the message.
 */
export function isOriginalOfErased(
  session: Session,
  { body, format, line }: Message,
  stored: string,
  inFile: string,
): boolean {
  // After an erasure, a host's plugin takes the text out of new lines before it stores them.
  const cameErased = line !== undefined && session.erased !== undefined && stored.includes(ERASED);
  if (!cameErased && erasedAt(session, body) === undefined) return false;
  return compact(eraseMessage(stored, format)) === compact(eraseMessage(inFile, format));
}
