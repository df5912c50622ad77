import { evolveCommit, required, type Session } from '#domain';
import type { Verification } from '../load/verify.js';
import type { Envelope } from '../records/envelope.js';
import { emptyHead, headAfter, MAX_UNSAVED_BYTES } from '../snapshots/head.js';
import { withTemporarySnapshots, type Snapshots } from '../snapshots/snapshots.js';
import { SnapshotLost } from '../snapshots/stored-objects.js';
import type { HeaderLine } from './format.js';
import { BundleFault, holdsOnlyJson, openBundle, type Lines } from './read.js';

export interface Replayed {
  readonly header: HeaderLine;
  readonly session: Session;
}

/** Checks a whole bundle, and replays its events into a session. `onEvent` is called with each valid event. */
export async function replayBundle(
  lines: Lines,
  snapshots: Snapshots,
  onEvent: (event: Envelope, hash: string) => void,
  key?: string,
): Promise<Replayed> {
  const { header, events } = await openBundle(lines);
  let head = emptyHead(key ?? header.session);
  let [command, characters] = [[] as Envelope[], 0];
  let time = '';
  for await (const line of events) {
    const { event } = line;
    if (!holdsOnlyJson(line))
      throw new BundleFault(event.revision, 'a body of it is not JSON, or nests too deeply');
    if (event.time < time)
      throw new BundleFault(event.revision, 'it is earlier than the event before it');
    time = event.time;
    command.push(event);
    characters += line.envelope.length;
    if (event.end) {
      const session = afterCommand(head.session, command, event);
      head = headAfter(head, { session, hash: line.hash }, command, characters);
      if (head.unsaved.bytes >= MAX_UNSAVED_BYTES)
        head = required(await snapshots.save('bundle', head), 'snapshot');
      [command, characters] = [[], 0];
    }
    onEvent(event, line.hash);
  }
  const { session } = head;
  if (!session.details) throw new BundleFault(header.revision, 'no session follows it');
  return { header, session };
}

function afterCommand(before: Session, command: readonly Envelope[], last: Envelope): Session {
  try {
    const isMadeTwice = before.details && command.some(({ type }) => type === 'SessionCreated');
    if (!isMadeTwice) return evolveCommit(before, command, last.request);
  } catch (error) {
    if (error instanceof SnapshotLost) throw error;
    // Any other error in the replay means that no server wrote these events, which is reported below.
  }
  throw new BundleFault(last.revision, 'its command does not follow from the events before it');
}

/** Verifies a bundle without a store. `head` is the hash that the last event must have, from a trusted source. */
export async function verifyBundle(
  lines: Lines,
  head?: string,
): Promise<Verification & { session?: string }> {
  let headAt: number | undefined;
  /** The last event up to `headAt` whose envelope a later erasure changed. The chain does not reach back past it. */
  let changedAt = -1;
  try {
    const { header } = await withTemporarySnapshots((snapshots) =>
      replayBundle(lines, snapshots, (event, hash) => {
        if (event.type === 'BodiesErased' && headAt !== undefined) {
          for (const { revision, rehashed } of event.data.headers)
            if (rehashed && revision <= headAt) changedAt = Math.max(changedAt, revision);
        }
        if (hash === head) headAt = event.revision;
      }),
    );
    const { session, revision, hash } = header;
    if (head === undefined || head === hash) return { ok: true, session, revision, hash };
    return headAt === undefined
      ? {
          ok: false,
          session,
          revision,
          problem: 'neither it nor any event before it has the hash that was given',
        }
      : {
          ok: false,
          session,
          revision: headAt + 1,
          problem: `it comes after the hash that was given, which vouches only for the events ${changedAt === -1 ? '' : `after revision ${changedAt} and `}up to revision ${headAt}`,
        };
  } catch (error) {
    if (!(error instanceof BundleFault)) throw error;
    return { ok: false, revision: error.revision, problem: error.problem };
  }
}
