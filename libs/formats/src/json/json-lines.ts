// Reads JSON Lines as a stream. The bytes between records are kept too, so a file can be exported unchanged.

import { isUtf8 } from 'node:buffer';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { LIMITS } from '#domain';
import { nestsDeeperThan } from '#json';
import { isFields, type Fields } from '../core/fields.js';

export interface LineRecord {
  /** The line number, counting from 1. */
  readonly line: number;
  readonly text: string;
  readonly value: Fields;
  /** The bytes, such as blank lines, that surround this record in the file. Absent for the usual single line feed. */
  readonly before?: Buffer;
  readonly after?: Buffer;
}

export type Damage = 'damaged' | 'glued' | 'discarded';

const LINE_FEED = 0x0a;
const BYTE_ORDER_MARK = Buffer.from('\ufeff');
const ONE_LINE_FEED = Buffer.from('\n');
/** Yield to the event loop after this many lines, so that a chunk of short lines cannot block other requests. */
const LINES_PER_TURN = 500;
const EMPTY = Buffer.alloc(0);

/** Splits a stream into lines, each including its line feed. No other character ends a line. */
export async function* linesIn(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let pending: Buffer[] = [];
  for await (const chunk of chunks) {
    let start = 0;
    for (let end; (end = chunk.indexOf(LINE_FEED, start) + 1) > 0; start = end) {
      const last = chunk.subarray(start, end);
      yield pending.length > 0 ? Buffer.concat([...pending, last]) : last;
      pending = [];
    }
    if (start < chunk.length) pending.push(chunk.subarray(start));
  }
  if (pending.length > 0) yield Buffer.concat(pending);
}

interface FoundRecord {
  readonly start: number;
  readonly end: number;
  readonly text: string;
  readonly value: Fields;
}

function objectAt(line: Buffer, start: number, end: number): FoundRecord | undefined {
  const bytes = line.subarray(start, end);
  if (bytes[0] !== 0x7b || bytes.at(-1) !== 0x7d || !isUtf8(bytes)) return undefined;
  const text = bytes.toString();
  if (nestsDeeperThan(text, LIMITS.nesting)) return undefined;
  try {
    const value: unknown = JSON.parse(text);
    return isFields(value) ? { start, end, text, value } : undefined;
  } catch {
    return undefined;
  }
}

const isSpace = (byte: number | undefined): boolean =>
  byte === 0x20 || byte === 0x09 || byte === 0x0d || byte === LINE_FEED;

/** Zero bytes are skipped like white space, because a crash can leave them in a file. */
const isFiller = (byte: number | undefined): boolean => byte === 0 || isSpace(byte);

function trimmed(
  line: Buffer,
  from = 0,
  to = line.length,
  isSkipped = isSpace,
): [start: number, end: number] {
  let [start, end] = [from, to];
  if (line.subarray(start, start + 3).equals(BYTE_ORDER_MARK)) start += 3;
  while (start < end && isSkipped(line[start])) start++;
  while (start < end && isSkipped(line[end - 1])) end--;
  return [start, end];
}

/** Finds the brace that matches the one at `from`, scanning forwards (1) or backwards (-1). -1 if none does. */
function matchingBrace(line: Buffer, from: number, step: 1 | -1): number {
  let depth = 0;
  let isInString = false;
  for (let at = from; at >= 0 && at < line.length; at += step) {
    const byte = line[at];
    if (byte === 0x22) {
      let backslashes = 0;
      while (line[at - backslashes - 1] === 0x5c) backslashes++;
      if (backslashes % 2 === 0) isInString = !isInString;
    } else if (!isInString && (byte === 0x7b || byte === 0x7d)) {
      depth += byte === line[from] ? 1 : -1;
      if (depth === 0) return at;
    }
  }
  return -1;
}

/** Recovers the intact records at the start and at the end of a line that is not a single JSON object. */
function recover(line: Buffer, isRecord: (value: Fields) => boolean): FoundRecord[] {
  const first: FoundRecord[] = [];
  const last: FoundRecord[] = [];
  let [start, end] = trimmed(line, 0, line.length, isFiller);
  while (start < end) {
    const found = objectAt(line, start, matchingBrace(line, start, 1) + 1);
    if (!found || !isRecord(found.value)) break;
    first.push(found);
    [start, end] = trimmed(line, found.end, end, isFiller);
  }
  while (start < end) {
    const opening = matchingBrace(line, end - 1, -1);
    const found = opening > start ? objectAt(line, opening, end) : undefined;
    // A truncated record may end with a nested object, which must not be taken for a record.
    if (!found || !isRecord(found.value)) break;
    last.push(found);
    [start, end] = trimmed(line, start, found.start, isFiller);
  }
  return first.concat(last.reverse());
}

export function recordsOn(line: Buffer, isRecord: (value: Fields) => boolean): Fields[] {
  const whole = objectAt(line, ...trimmed(line));
  return (whole ? [whole] : recover(line, isRecord)).map(({ value }) => value);
}

/** Collects the bytes between two records. */
class Gap {
  private buffer = Buffer.alloc(64);
  private bytes = 0;

  /** Appends the bytes. Returns false and drops them if the gap would exceed the size limit of a message. */
  add(piece: Buffer): boolean {
    const bytes = this.bytes + piece.length;
    if (bytes > LIMITS.messageBytes) return false;
    if (bytes > this.buffer.length) this.buffer = Buffer.concat([this.buffer], 2 * bytes);
    this.buffer.set(piece, this.bytes);
    this.bytes = bytes;
    return true;
  }

  takeUnless(usual: Buffer): Buffer | undefined {
    const all = this.buffer.subarray(0, this.bytes);
    this.bytes = 0;
    return all.equals(usual) ? undefined : Buffer.from(all);
  }
}

export async function* recordsIn(
  chunks: AsyncIterable<Buffer>,
  isRecord: (value: Fields) => boolean,
  onDamage: (line: number, damage: Damage) => void = () => undefined,
): AsyncGenerator<LineRecord> {
  const gap = new Gap();
  let previous: LineRecord | undefined;
  let number = 0;

  for await (const line of linesIn(chunks)) {
    if (++number % LINES_PER_TURN === 0) await nextTurn();
    const [start, end] = trimmed(line);
    const whole = objectAt(line, start, end);
    const found = whole ? [whole] : recover(line, isRecord);
    let done = 0;
    let isDamaged = false;
    const skipTo = (next: number): void => {
      const [from, to] = trimmed(line, done, next);
      isDamaged ||= from < to;
      if (!gap.add(line.subarray(done, next))) onDamage(number, 'discarded');
    };

    for (const { start, end, text, value } of found) {
      skipTo(start);
      const before = gap.takeUnless(previous ? ONE_LINE_FEED : EMPTY);
      if (previous) yield previous;
      previous = { line: number, text, value, before };
      done = end;
    }
    skipTo(line.length);
    if (isDamaged as boolean) onDamage(number, 'damaged');
    if (!whole && found.length > 0) onDamage(number, 'glued');
  }
  if (previous) yield { ...previous, after: gap.takeUnless(ONE_LINE_FEED) };
}
