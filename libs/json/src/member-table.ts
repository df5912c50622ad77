// The members of JSON objects, kept as offsets into their text. A member takes about 30 bytes outside the heap, where
// a `Map` of strings would take over 100 inside it.

import { BACKSLASH, QUOTE } from './spans.js';

/** The index of a member in a table. */
export type Member = number;
export const NONE = 0;

/** The length of `"":0,`. */
const SHORTEST_MEMBER = 5;
/** The seed is random, so that nobody can prepare names that all fall into one bucket. */
const SEED = Math.floor(Math.random() * 2 ** 31);

/** The offset after the string that starts at `start`. */
export function endOfString(text: Uint8Array, start: number): number {
  let at = start + 1;
  while (at < text.length && text[at] !== QUOTE) at += text[at] === BACKSLASH ? 2 : 1;
  return at + 1;
}

/** A hash table of members, keyed by their object and name. An object is identified by the member that has it as its value. */
export class MemberTable {
  /** The offset at which each member's value starts. */
  private readonly values: Int32Array;
  /** The offset of each member's name, including its quotes. */
  private readonly names: Int32Array;
  /** The offset of the object that each member is in. */
  private readonly objects: Int32Array;
  /** An object's members form a ring in their order. Its owner points to the last, and the last to the first. */
  private readonly lasts: Int32Array;
  private readonly nexts: Int32Array;
  private readonly buckets: Int32Array;
  private readonly nextsInBucket: Int32Array;
  readonly capacity: number;
  private count = 0;

  /** The arrays are sized for the worst case, since pages that are never written take no memory. */
  constructor(
    private readonly text: Uint8Array,
    jsonBytes: number,
    roots: number,
  ) {
    this.capacity = Math.ceil(jsonBytes / SHORTEST_MEMBER) + roots + 1;
    const column = (): Int32Array => new Int32Array(this.capacity);
    this.values = column();
    this.names = column();
    this.objects = column();
    this.lasts = column();
    this.nexts = column();
    this.nextsInBucket = column();
    this.buckets = new Int32Array(Math.ceil(this.capacity / 2));
  }

  /** Makes a member that is in no object yet. */
  create(name: number): Member {
    this.names[++this.count] = name;
    return this.count;
  }

  nameOf(member: Member): number {
    return this.names[member] ?? 0;
  }

  valueOf(member: Member): number {
    return this.values[member] ?? 0;
  }

  setValue(member: Member, offset: number): void {
    this.values[member] = offset;
    this.lasts[member] = NONE;
  }

  /** Gives `member` the value of `other`, with that value's members. */
  takeValue(member: Member, other: Member): void {
    this.values[member] = this.valueOf(other);
    this.lasts[member] = this.lasts[other] ?? NONE;
  }

  first(owner: Member): Member {
    return this.nexts[this.lasts[owner] ?? NONE] ?? NONE;
  }

  after(owner: Member, member: Member): Member {
    return member === this.lasts[owner] ? NONE : (this.nexts[member] ?? NONE);
  }

  find(owner: Member, name: number): Member {
    const object = this.valueOf(owner);
    let member = this.buckets[this.bucketOf(object, name)] ?? NONE;
    while (member && !(this.objects[member] === object && this.isNamed(member, name)))
      member = this.nextsInBucket[member] ?? NONE;
    return member;
  }

  append(owner: Member, member: Member): void {
    const last = this.lasts[owner];
    this.nexts[member] = this.first(owner) || member;
    if (last) this.nexts[last] = member;
    this.lasts[owner] = member;

    this.objects[member] = this.valueOf(owner);
    const bucket = this.bucketOf(this.valueOf(owner), this.nameOf(member));
    this.nextsInBucket[member] = this.buckets[bucket] ?? NONE;
    this.buckets[bucket] = member;
  }

  /** Stops `find` from finding a member. The member stays in its object's ring. */
  unindex(member: Member): void {
    const bucket = this.bucketOf(this.objects[member] ?? 0, this.nameOf(member));
    const next = this.nextsInBucket[member] ?? NONE;
    let before = this.buckets[bucket] ?? NONE;
    if (before === member) this.buckets[bucket] = next;
    else {
      while (before && this.nextsInBucket[before] !== member)
        before = this.nextsInBucket[before] ?? NONE;
      this.nextsInBucket[before] = next;
    }
  }

  private isNamed(member: Member, name: number): boolean {
    const own = this.nameOf(member);
    const length = endOfString(this.text, name) - name;
    for (let at = 0; at < length; at++)
      if (this.text[own + at] !== this.text[name + at]) return false;
    return true;
  }

  private bucketOf(object: number, name: number): number {
    let hash = Math.imul(SEED ^ object, 0x9e3779b1);
    for (let at = name, end = endOfString(this.text, name); at < end; at++) {
      hash = Math.imul(hash ^ (this.text[at] ?? 0), 0x85ebca6b);
      hash ^= hash >>> 15;
    }
    return (hash >>> 0) % this.buckets.length;
  }
}
