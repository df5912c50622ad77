// Recognises in a file the originals of what has been erased, so that importing the file again does not bring them back.
// Nothing is kept of the erased text, so the comparison goes by what is left.

import { replacedAt, type Message, type Session } from '#domain';
import { ERASED, eraseMessage, hasWords, wordsBesideErasures } from '#formats';
import { compact, membersOf, objectOf } from '#json';

export function isOriginalOfErased(
  session: Session,
  { body, format, line }: Message,
  stored: string,
  inFile: string,
): boolean {
  // After an erasure, a host's plugin takes the text out of new lines before it stores them.
  const cameErased = line !== undefined && session.erased !== undefined && stored.includes(ERASED);
  if (!cameErased && replacedAt(session, body) === undefined) return false;
  const shape = compact(eraseMessage(stored, format));
  if (shape !== compact(eraseMessage(inFile, format))) return false;

  // The shape of a log's line includes its ids and its time. Many plain messages have the same shape.
  if (line) return true;
  const words = shape === compact(stored) ? [] : wordsBesideErasures(stored);
  if (words.length > 0) return hasWords(inFile, words);
  return [inFile, compact(inFile)].some((text) => Buffer.byteLength(text) === body.bytes);
}

/** Returns the state that a file gives, but with each stored field that is an erased version of the file's. */
export function keepingErasedFields(session: Session, stored: string, inFile: string): string {
  if (!session.erased) return inFile;
  const storedFields = membersOf(stored);
  const fields = Array.from(membersOf(inFile), ([name, given]): [string, string] => {
    const own = storedFields.get(name);
    const isErasedCopy = own?.includes('[erased') && hasWords(given, wordsBesideErasures(own));
    return [name, own !== undefined && isErasedCopy ? own : given];
  });
  return objectOf(fields);
}
