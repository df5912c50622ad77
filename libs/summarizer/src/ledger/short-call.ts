// Shortens a formatted call while keeping the start of each command or argument, which identifies it.

import { safePrefix } from '../budget.js';
import { cutMiddle, maxPieceLength, oneLine } from '../text.js';

const COMMAND = /^(`+ ?)(.*?)( ?`+)$/;
const TOOL = /^([^\s(]+\()(.*)(\))$/;
const NEXT_COMMAND = /(?= (?:&&|\|\||⏎) |; )/;
const NEXT_ARGUMENT = /(?=, \w+: )/;
/** Matches a message passed as `"$(cat <<EOF …)"`, as agents do for commits, and captures its first line. */
const LONG_MESSAGE = /"\$\(cat <<-?['"]?(\w+)['"]? ⏎ ([^⏎]*?) ⏎ (?:.*? ⏎ )??\1 ⏎ \)"/g;
const DOCUMENT = /(<<-? ?['"]?(\w+)['"]?[^⏎]*) ⏎ .*? ⏎ \2(?= ⏎|$)/g;
const INCIDENTAL = /^(?: (?:&&|⏎) |; )?(?:#|sleep \d+$|echo [^|>]*$)/;
const SEPARATOR = /^(?: (?:&&|\|\||⏎) |; )/;
const SHORTEST_PIECE = 70;

const cutTo = (piece: string, length: number): string =>
  piece.length <= length ? piece : `${safePrefix(piece, length - 1)}…`;

/** Joins pieces of text within `length` characters by shortening the longest, and then by dropping middle pieces. */
function joinedWithin(pieces: readonly string[], length: number): string {
  const longest = maxPieceLength(pieces, length, SHORTEST_PIECE);
  const [first = '', ...rest] = pieces.map((piece) => cutTo(piece, longest));
  const last = rest.pop() ?? '';
  let start = first;
  for (const piece of rest) {
    if (start.length + piece.length + last.length > length) return `${start} …${last}`;
    start += piece;
  }
  return start + last;
}

export function shortCall(call: string, length: number): string {
  const whole = oneLine(call);
  const [, opening, command, closing] = COMMAND.exec(whole) ?? [];
  if (command === undefined) {
    const [, name, members] = TOOL.exec(whole) ?? [];
    if (whole.length <= length || !name || members === undefined) return cutMiddle(whole, length);
    return `${name}${joinedWithin(members.split(NEXT_ARGUMENT), length - name.length)})`;
  }
  if (command.length <= length) return whole;
  const pieces = command
    .replace(LONG_MESSAGE, '"$2…"')
    .replace(DOCUMENT, '$1 …')
    .split(NEXT_COMMAND);
  const essential = pieces.filter((piece) => !INCIDENTAL.test(piece));
  const short = joinedWithin(essential.length > 0 ? essential : pieces, length);
  return `${opening}${short.replace(SEPARATOR, '… ')}${closing}`;
}
