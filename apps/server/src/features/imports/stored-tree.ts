// Arranges several paths of a session as a tree, against which a file is matched one message at a time.

import {
  bodyKey,
  entryNumber,
  required,
  walkBack,
  type BodyRef,
  type Entry,
  type Message,
  type Session,
} from '#domain';
import { isFullPage, isLog } from '#formats';
import { compact } from '#json';
import { paced, type BodyReader } from '#session-store';
import { isOriginalOfErased } from './erased-lines.js';

/** The position just after an entry's first `count` messages. A merge's entry can have two messages. */
export interface Place {
  readonly entry: Entry;
  readonly count: number;
}

export class StoredTree {
  readonly start: Place[];
  /** The number of each entry's first child, by the entry's number, or 0. A million entries would not fit in a map. */
  private readonly firstChild: Uint32Array;
  private readonly otherChildren = new Map<Entry, Entry[]>();
  private loaded = new Map<string, string | undefined>();

  private constructor(
    private readonly reader: BodyReader,
    private readonly session: Session,
  ) {
    this.start = [{ entry: required(session.entries.get(0), 'root'), count: 0 }];
    this.firstChild = new Uint32Array(session.entries.size);
  }

  /** Where paths diverge, the one whose head comes first in `heads` is tried first. */
  static async of(
    reader: BodyReader,
    session: Session,
    heads: readonly Entry[],
  ): Promise<StoredTree> {
    const tree = new StoredTree(reader, session);
    const isInTree = new Uint8Array(session.entries.size);
    for (const head of heads) {
      for await (const entry of paced(walkBack(head))) {
        if (!entry.parent || isInTree[entryNumber(entry.id)]) break;
        isInTree[entryNumber(entry.id)] = 1;
        tree.addChild(entry.parent, entry);
      }
    }
    return tree;
  }

  private addChild(parent: Entry, child: Entry): void {
    const at = entryNumber(parent.id);
    if (!this.firstChild[at]) this.firstChild[at] = entryNumber(child.id);
    else if (!this.otherChildren.get(parent)?.push(child)) this.otherChildren.set(parent, [child]);
  }

  private childrenOf(entry: Entry): Entry[] {
    const first = this.firstChild[entryNumber(entry.id)];
    if (!first) return [];
    return [
      required(this.session.entries.get(first), 'entry'),
      ...(this.otherChildren.get(entry) ?? []),
    ];
  }

  /** Returns every position in the stored history that is one message after one of `places`. */
  after(places: readonly Place[]): Place[] {
    const next: Place[] = [];
    const pending = [...places];
    for (const { entry, count } of pending) {
      if (count < entry.messages.length) next.push({ entry, count: count + 1 });
      else for (const child of this.childrenOf(entry)) pending.push({ entry: child, count: 0 });
    }
    return next;
  }

  /** Advances each position in the stored history by one message, and keeps those where that message equals `text`. */
  async follow(places: readonly Place[], text: string, format: string): Promise<Place[]> {
    const matching: Place[] = [];
    for (const place of this.after(places)) {
      const stored = messageAt(place).format;
      if (stored !== format && (isLog(stored) || isLog(format))) continue;
      // A transcript line that a merge copied does not match, because it is not at its original position in the file.
      if (place.entry.origin && isLog(format)) continue;
      if (await this.isAt(place, text)) matching.push(place);
    }
    return matching;
  }

  /** The file may differ from the stored message in white space. */
  private async isAt(place: Place, text: string): Promise<boolean> {
    const stored = await this.textAt(place);
    if (stored === text || compact(stored) === compact(text)) return true;
    return isOriginalOfErased(this.session, messageAt(place), stored, text);
  }

  private async textAt(first: Place): Promise<string> {
    if (!this.loaded.has(bodyKey(refAt(first)))) {
      const refs: BodyRef[] = [];
      let [place, bytes]: [Place | undefined, number] = [first, 0];
      for (; place && !isFullPage(refs.length, bytes); [place] = this.after([place])) {
        refs.push(refAt(place));
        bytes += refAt(place).bytes;
      }
      const texts = await this.reader.texts(this.session, refs);
      this.loaded = new Map(refs.map((ref, at) => [bodyKey(ref), texts[at]]));
    }
    return this.loaded.get(bodyKey(refAt(first))) ?? '';
  }
}

const messageAt = ({ entry, count }: Place): Message =>
  required(entry.messages[count - 1], 'message');

const refAt = (place: Place): BodyRef => messageAt(place).body;
