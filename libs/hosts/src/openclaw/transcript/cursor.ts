// Encodes how much of a chat has been stored as a `Cursor`. OpenClaw keeps a transcript as numbered database rows,
// and sometimes starts a new transcript (a "window") for a chat, for example at a rewind. The cursor's fields are:
//
//   file     the id of the window
//   offset   the number of the last row that is stored
//   seal     that row's time and id. OpenClaw renumbers rows when it copies them, so the id finds it again.
//   start    equal to `offset` until the transcript's header line is stored, and `HAS_HEADER` after that

import type { Cursor } from '../../kit/conversation.js';
import type { Row } from './database.js';

const HAS_HEADER = -1;

export function cursorAt(window: string | undefined, row: Row | undefined): Cursor {
  const { id } = row?.record ?? {};
  const seal = row && row.seq > 0 && typeof id === 'string' ? `${row.time} ${id}` : '';
  return { file: window, start: HAS_HEADER, offset: row?.seq ?? 0, seal };
}

export function lastRowIn({ seal }: Cursor): { time: number; id: string } | undefined {
  const space = seal.indexOf(' ');
  return space < 0 ? undefined : { time: Number(seal.slice(0, space)), id: seal.slice(space + 1) };
}

export const lacksHeader = ({ start, offset }: Cursor): boolean => start === offset;
export const withHeader = (cursor: Cursor): Cursor => ({ ...cursor, start: HAS_HEADER });
export const withoutHeader = (cursor: Cursor): Cursor => ({ ...cursor, start: cursor.offset });
