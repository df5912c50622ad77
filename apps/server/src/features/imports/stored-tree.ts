// Arranges several paths of a session as a tree, against which a file is matched one message at a time.

import {
  isBodyOf,
  required,
  walkBack,
  type BodyRef,
  type Entry,
  type Message,
  type Session,
} from '#domain';
import { isFullPage, isLog } from '#formats';
import { compact } from '#json';
import { bodyOf, type BodyReader } from '#session-store';

/** The position just after an entry's first `count` messages. A merge's entry can have two messages. */
export interface Place {
  readonly entry: Entry;
  readonly count: number;
}

export class StoredTree {
  readonly start: Place[] = [];
  private readonly children = new Map<Entry, Entry[]>();
  private loaded = new Map<BodyRef, string | undefined>();

  /** Where paths diverge, the one whose head comes first in `heads` is tried first. */
  constructor(
    private readonly reader: BodyReader,
    private readonly session: Session,
    heads: readonly Entry[],
  ) {
    for (const head of heads) {
      let child: Entry | undefined;
      for (const entry of walkBack(head)) {
        const known = this.children.get(entry);
        const added = child ? [child] : [];
        if (known) known.push(...added);
        else this.children.set(entry, added);
        if (known) break;
        if (!entry.parent) this.start.push({ entry, count: 0 });
        child = entry;
      }
    }
  }

  /** Returns every position in the stored history that is one message after one of `places`. */
  after(places: readonly Place[]): Place[] {
    const next: Place[] = [];
    const pending = [...places];
    for (const { entry, count } of pending) {
      if (count < entry.messages.length) next.push({ entry, count: count + 1 });
      else
        for (const child of this.children.get(entry) ?? [])
          pending.push({ entry: child, count: 0 });
    }
    return next;
  }

  /** Advances each position in the stored history by one message, and keeps those where that message equals `text`. */
  async follow(places: readonly Place[], text: string, format: string): Promise<Place[]> {
    const body = bodyOf(text);
    const matching: Place[] = [];
    for (const place of this.after(places)) {
      const stored = messageAt(place).format;
      if (stored !== format && (isLog(stored) || isLog(format))) continue;
      // A transcript line that a merge copied does not match, because it is not at its original position in the file.
      if (place.entry.origin && isLog(format)) continue;
      // If the digests differ, compare the texts too, since the file may differ only in white space.
      if (isBodyOf(refAt(place), body) || compact(await this.textAt(place)) === compact(text))
        matching.push(place);
    }
    return matching;
  }

  private async textAt(first: Place): Promise<string> {
    if (!this.loaded.has(refAt(first))) {
      const refs: BodyRef[] = [];
      let [place, bytes]: [Place | undefined, number] = [first, 0];
      for (; place && !isFullPage(refs.length, bytes); [place] = this.after([place])) {
        refs.push(refAt(place));
        bytes += refAt(place).bytes;
      }
      const texts = await this.reader.texts(this.session, refs);
      this.loaded = new Map(refs.map((ref, at) => [ref, texts[at]]));
    }
    return this.loaded.get(refAt(first)) ?? '';
  }
}

const messageAt = ({ entry, count }: Place): Message =>
  required(entry.messages[count - 1], 'message');

const refAt = (place: Place): BodyRef => messageAt(place).body;
