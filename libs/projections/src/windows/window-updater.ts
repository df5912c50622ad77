import { setTimeout as sleep } from 'node:timers/promises';
import { locateBodies, required, revisionOf, type NewEvent } from '#domain';
import { sessionStream, type Head, type SessionStore } from '#session-store';
import { skeletonChanges } from './skeleton.js';
import { LARGEST_VALUE, type Mark, type StoredBody, type WindowStore } from './window-store.js';

const TRIES = 4;
/** With more sessions than this in flight, each rests between updates, so that more of them combine. */
const BUSY_SESSIONS = 16;
const REST_MS = 200;

interface Update {
  /** Where the skeleton probably stands. */
  readonly expected: Mark | undefined;
  readonly head: Head;
  readonly bodies: readonly StoredBody[];
}

function combined(first: Update, second: Update): Update {
  const { head } =
    revisionOf(second.head.session) > revisionOf(first.head.session) ? second : first;
  const bodies = [first, second]
    .filter((update) => update.head.session.deletions.length === head.session.deletions.length)
    .flatMap((update) => update.bodies);
  return { expected: first.expected, head, bodies };
}

export function markOf({ session, hash }: Head): Mark | undefined {
  return session.last && { revision: revisionOf(session), hash };
}

/** The bodies that a context may hold. Those of an imported log, which may be vast, wait for a read. */
export function messageBodiesOf(event: NewEvent): StoredBody[] {
  if (event.type === 'MessagesAppended' && event.data.asLines) return [];
  const messages =
    event.type === 'MessagesAppended' || event.type === 'BranchCompacted'
      ? event.data.messages
      : event.type === 'MergeSummarized'
        ? [event.data.messages.opening, event.data.messages.summary, event.data.messages.closing]
        : [];
  const locate = locateBodies(event);
  return messages
    .filter((message) => message.role !== undefined || 'compacts' in message)
    .map(({ body }) => ({
      ref: locate(body),
      content: required(event.bodies[body], 'body').content,
    }));
}

/** Brings windows up to a loaded session. Any instance may do so at any time, twice or late. */
export class WindowUpdater {
  private readonly waiting = new Map<string, Update>();
  private readonly running = new Map<string, Promise<void>>();

  constructor(
    private readonly sessions: Pick<SessionStore, 'loader' | 'events' | 'bodies'>,
    private readonly store: WindowStore,
    private readonly onFailure: (error: unknown) => void,
  ) {}

  /** Does it in the background. Updates that wait for the same session become one. */
  request(before: Head, head: Head, bodies: StoredBody[]): void {
    const { key } = head.session;
    const waiting = this.waiting.get(key);
    const update = { expected: markOf(before), head, bodies };
    this.waiting.set(key, waiting ? combined(waiting, update) : update);
    if (!this.running.has(key)) this.running.set(key, this.drain(key));
  }

  async finished(): Promise<void> {
    await Promise.all(this.running.values());
  }

  /** True if the skeleton is now at the session's revision, or beyond it. */
  async apply({ expected: guess, head, bodies }: Update): Promise<boolean> {
    const { session } = head;
    const mark = required(markOf(head), 'event');
    const deletedAt = session.deletions.at(-1)?.revision ?? -1;
    let expected = guess;
    let isInLog = true;

    for (let tries = 0; tries < TRIES; tries++) {
      const from = isInLog && expected && expected.revision >= deletedAt ? expected.revision : -1;
      const { set, states, remove } = skeletonChanges(session, from);
      for (const [field, entry] of states) {
        const state = await this.sessions.bodies.stateAt(session, entry);
        if (state.length <= LARGEST_VALUE) set.set(field, state);
      }
      const stored = await this.store.write(sessionStream(session.key), {
        expected,
        mark,
        clear: from === -1,
        life: session.deletions.length,
        fields: [...set, ...remove.map((field) => [field, ''] as const)],
        bodies,
      });
      if (stored?.hash === mark.hash) {
        if (tries > 0 && from === -1) await this.undoIfDeleted(head, mark);
        return true;
      }

      // A mark that the log does not have is from before a deletion, or a restore from backup.
      const [event] = stored ? await this.sessions.events.at(session.key, [stored.revision]) : [];
      isInLog = event !== undefined && event.hash === stored?.hash;
      if (isInLog && stored && stored.revision > mark.revision) return true;
      expected = stored;
    }
    return false;
  }

  /** A window that was built from nothing may have come after a deletion whose own mark was evicted. */
  private async undoIfDeleted(head: Head, { revision }: Mark): Promise<void> {
    const { key } = head.session;
    if ((await this.sessions.events.at(key, [revision])).length > 0) return;
    const current = await this.sessions.loader.head(key);
    if (current.hash !== head.hash) this.request(head, current, []);
  }

  private async drain(key: string): Promise<void> {
    for (let update = this.waiting.get(key); update; update = this.waiting.get(key)) {
      this.waiting.delete(key);
      await this.apply(update).catch(this.onFailure);
      if (this.running.size > BUSY_SESSIONS) await sleep(REST_MS);
    }
    this.running.delete(key);
  }
}
