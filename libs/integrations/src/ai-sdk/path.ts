// Reads a branch's messages for a save, and defines the plan that a save applies.

import { AnabranchError, type Context, type Format, type Session } from '#client';
import { invalid } from '../errors.js';
import { isJson, type Json } from './encoding.js';

export interface Addition {
  readonly message: Json;
  readonly meta: Json | null;
}

export interface Stored extends Addition {
  readonly entry: string;
}

export interface Path {
  readonly head: string;
  readonly version: number;
  readonly epoch: number;
  /** The messages, except those in the `opaque` format, which stores data that is never shown to a model. */
  readonly messages: readonly Stored[];
  /** The entry id of every message, including those in the `opaque` format that `messages` leaves out. */
  readonly entries: readonly string[];
}

export interface Plan {
  readonly path: Path;
  /** The first stored message to replace. All messages after it are replaced too. */
  readonly from?: Stored;
  /** Set when the replaced messages are kept as an earlier version. Unset when a reply is merely being extended. */
  readonly isEdit?: boolean;
  readonly add: readonly Addition[];
}

type Read = Pick<Context, 'head' | 'version' | 'epoch' | 'messages' | 'entries' | 'formats'> & {
  readonly meta?: readonly unknown[];
};

export const stale = (): AnabranchError =>
  new AnabranchError(
    'stale_write',
    'These messages go on from some that a restore or an edit has since taken off the branch. Load again, or save the whole list with { edit: true } in place of what it has now.',
  );

function pathOf(read: Read, format: Format): Path {
  const messages = read.entries.flatMap((entry, at): Stored[] => {
    const [found, message, meta] = [read.formats[at], read.messages[at], read.meta?.[at]];
    if (found === 'opaque') return [];
    if (found !== format || !isJson(message)) {
      throw invalid(
        `Entry ${entry} is in the format ${String(found)}, and this store holds ${format}. Use another key or branch, or read it with session.context({ for }).`,
      );
    }
    return [{ entry, message, meta: isJson(meta) ? meta : null }];
  });
  const { head, version, epoch, entries } = read;
  return { head, version: version ?? 0, epoch: epoch ?? 0, messages, entries };
}

export class Reader {
  constructor(
    readonly session: Session,
    readonly branch: string,
    private readonly format: Format,
  ) {}

  async context(ref = this.branch): Promise<Path> {
    return pathOf(await this.session.context({ ref }), this.format);
  }

  /** Reads the messages as stored, including those that a compaction has replaced in the context. */
  async stored(query: { ref?: string; last?: number } = {}): Promise<Path> {
    const { ref = this.branch, last } = query;
    return pathOf(await this.session.messages({ ref, last }), this.format);
  }
}

/** Extends a plan to replace whole entries. One entry can hold two messages (a merge's summary), and cannot be split. */
export function inWholeEntries<Planned extends Plan>(plan: Planned): Planned {
  const { path, from, add } = plan;
  const first = path.messages.find(({ entry }) => entry === from?.entry);
  return first && first !== from ? { ...plan, from: first, add: [first, ...add] } : plan;
}
