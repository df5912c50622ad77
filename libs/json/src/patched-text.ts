// Applies merge patches to a JSON text in time that is linear in the texts, however wide or deep they are. Nothing here
// validates: on malformed text the result is meaningless, but every scan terminates.

import { endOfString, MemberTable, type Member } from './member-table.js';
import { BACKSLASH, closes, COMMA, opens, QUOTE } from './spans.js';

const [OPENING_BRACE, CLOSING_BRACE, COLON, LETTER_N] = [0x7b, 0x7d, 0x3a, 0x6e];
const MEMBERS_PER_STEP = 10_000;
/** Shorter pieces are copied by a loop, which is faster than a call into Node. */
const SHORT_COPY = 64;

/** A value that is written as it was read. If it is an object, its members have not been read. */
const TEXT = 0;
/** An object that is written as it was read, and whose members are in the table. */
const INDEXED = 1;
/** An object that is written from its members, because it is from a patch or a patch has reached it. */
const PATCHED = 2;
/** A member that a patch has set to `null`. */
const REMOVED = 3;
type Kind = typeof TEXT | typeof INDEXED | typeof PATCHED;

/** Work that yields now and then, so that its caller can pause. */
type Steps<Result = void> = Generator<void, Result>;

/** The UTF-8 text of `target` after all the patches. */
export const patchedText = (
  target: Uint8Array,
  patches: readonly Uint8Array[],
): Steps<Uint8Array> => new Patcher([target, ...patches]).run();

class Patcher {
  /** The texts, each followed by a space. After them come the usual spellings of the names that have escapes. */
  private readonly text: Buffer;
  private readonly starts: number[] = [];
  private readonly length: number = 0;
  private endOfNames: number;
  private readonly table: MemberTable;
  private readonly kinds: Uint8Array;
  private readonly output: Buffer;
  private written = 0;
  private visited = 0;

  constructor(texts: readonly Uint8Array[]) {
    const bytes = texts.reduce((sum, { length }) => sum + length + 1, 0);
    this.text = Buffer.alloc(2 * bytes);
    for (const text of texts) {
      this.starts.push(this.length);
      this.text.set(text, this.length);
      this.length += text.length;
      this.text[this.length++] = 0x20;
    }
    this.endOfNames = this.length;
    this.table = new MemberTable(this.text, bytes, texts.length);
    this.kinds = new Uint8Array(this.table.capacity);
    this.output = Buffer.alloc(bytes);
  }

  *run(): Steps<Uint8Array> {
    const root = this.table.create(0);
    this.table.setValue(root, this.skipSpace(0));
    // The target's fields are read only once a patch reaches them.
    if (this.isObject(root)) {
      this.kinds[root] = INDEXED;
      yield* this.readMembers(root, TEXT);
    }
    for (const start of this.starts.slice(1)) {
      const patch = this.table.create(0);
      this.table.setValue(patch, this.skipSpace(start));
      if (this.isObject(patch)) {
        this.kinds[patch] = PATCHED;
        yield* this.readMembers(patch, PATCHED);
      }
      if (this.areObjects(root, patch)) yield* this.merge(root, patch);
      else this.replace(root, patch);
    }
    if (this.kinds[root] === PATCHED) yield* this.writeObject(root);
    else this.writeText(this.table.valueOf(root));
    return this.output.subarray(0, this.written);
  }

  /**
   * Reads the members of `owner`'s value, and returns the offset after it. Objects within it get the kind `inner`.
   * As in `JSON.parse`, a name that is given twice has its first place and its last value.
   */
  private *readMembers(owner: Member, inner: Kind): Steps<number> {
    const { table, text, kinds } = this;
    let at = this.skipSpace(table.valueOf(owner) + 1);
    while (at < this.length && text[at] === QUOTE) {
      const endOfName = endOfString(text, at);
      const name = this.usualSpelling(at, endOfName);
      let member = table.find(owner, name);
      if (!member) table.append(owner, (member = table.create(name)));
      at = this.skipSpace(this.skipSpace(endOfName) + 1);
      table.setValue(member, at);
      if (inner !== TEXT && text[at] === OPENING_BRACE) {
        kinds[member] = inner;
        at = yield* this.readMembers(member, inner);
      } else {
        kinds[member] = inner === PATCHED && text[at] === LETTER_N ? REMOVED : TEXT;
        at = this.endOfValue(at);
      }
      at = this.skipSpace(at);
      if (text[at] === COMMA) at = this.skipSpace(at + 1);
      if (this.isStepOver()) yield;
    }
    return at + 1;
  }

  private *merge(target: Member, patch: Member): Steps {
    const { table, kinds } = this;
    if (kinds[target] === TEXT) yield* this.readMembers(target, INDEXED);
    kinds[target] = PATCHED;
    for (let change = table.first(patch), next: Member; change; change = next) {
      next = table.after(patch, change);
      const member = table.find(target, table.nameOf(change));
      if (!member || kinds[member] === REMOVED) {
        // A member that was removed comes back at the end of its object.
        if (member) table.unindex(member);
        table.unindex(change);
        table.append(target, change);
      } else if (this.areObjects(member, change)) yield* this.merge(member, change);
      else this.replace(member, change);
      if (this.isStepOver()) yield;
    }
  }

  private replace(member: Member, change: Member): void {
    this.table.takeValue(member, change);
    this.kinds[member] = this.kinds[change] ?? TEXT;
  }

  private *writeObject(owner: Member): Steps {
    const { table, output, kinds } = this;
    output[this.written++] = OPENING_BRACE;
    const start = this.written;
    for (let member = table.first(owner); member; member = table.after(owner, member)) {
      if (this.isStepOver()) yield;
      if (kinds[member] === REMOVED) continue;
      if (this.written > start) output[this.written++] = COMMA;
      this.writeText(table.nameOf(member));
      output[this.written++] = COLON;
      if (kinds[member] === PATCHED) yield* this.writeObject(member);
      else this.writeText(table.valueOf(member));
    }
    output[this.written++] = CLOSING_BRACE;
  }

  private writeText(start: number): void {
    const { text, output } = this;
    const end = this.endOfValue(start);
    if (end - start > SHORT_COPY) this.written += text.copy(output, this.written, start, end);
    else for (let at = start; at < end; at++) output[this.written++] = text[at] ?? 0;
  }

  /**
   * Returns the offset of a member's name as `JSON.stringify` would write it, which is never longer than the original.
   * JSON can escape one name in several ways, and a single spelling lets names be compared by their bytes.
   */
  private usualSpelling(start: number, end: number): number {
    let at = start;
    while (at < end && this.text[at] !== BACKSLASH) at++;
    if (at === end) return start;
    const offset = this.endOfNames;
    const name = JSON.stringify(JSON.parse(this.text.toString('utf8', start, end)));
    this.endOfNames += this.text.write(name, offset);
    return offset;
  }

  private endOfValue(start: number): number {
    const { text, length } = this;
    if (text[start] === QUOTE) return endOfString(text, start);
    let [at, depth] = [start, 0];
    while (at < length) {
      const byte = text[at] ?? 0;
      if (depth === 0 && (byte <= 0x20 || byte === COMMA || closes(byte))) break;
      if (opens(byte)) depth++;
      else if (closes(byte)) depth--;
      at = byte === QUOTE ? endOfString(text, at) : at + 1;
    }
    return at;
  }

  private skipSpace(start: number): number {
    let at = start;
    while (at < this.length && (this.text[at] ?? 0) <= 0x20) at++;
    return at;
  }

  private isObject(member: Member): boolean {
    return this.text[this.table.valueOf(member)] === OPENING_BRACE;
  }

  private areObjects(a: Member, b: Member): boolean {
    return this.isObject(a) && this.isObject(b);
  }

  private isStepOver(): boolean {
    return ++this.visited % MEMBERS_PER_STEP === 0;
  }
}
