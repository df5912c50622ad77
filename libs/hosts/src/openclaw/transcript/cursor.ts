// A cursor's `file` is a window, its `offset` is a row, and its `seal` has that row's time and id.
// OpenClaw copies rows to new windows and renumbers them, so the id is what finds the row again.

import type { Cursor } from '../../kit/host.js';
import type { Row } from './database.js';

/** A `start` that no offset equals, which says that the store has the transcript's header. */
const HAS_HEADER = -1;

export function cursorAt(window: string | undefined, row: Row | undefined): Cursor {
  const { id } = row?.record ?? {};
  const seal = row && row.seq > 0 && typeof id === 'string' ? `${row.time} ${id}` : '';
  return { file: window, start: HAS_HEADER, offset: row?.seq ?? 0, seal };
}

export function sealIn({ seal }: Cursor): { time: number; id: string } | undefined {
  const space = seal.indexOf(' ');
  return space < 0 ? undefined : { time: Number(seal.slice(0, space)), id: seal.slice(space + 1) };
}

export const lacksHeader = ({ start, offset }: Cursor): boolean => start === offset;
export const withHeader = (cursor: Cursor): Cursor => ({ ...cursor, start: HAS_HEADER });
export const withoutHeader = (cursor: Cursor): Cursor => ({ ...cursor, start: cursor.offset });
