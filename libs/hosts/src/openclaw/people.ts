// By default OpenClaw gives everybody's direct messages one key. Such a chat's session is labelled with
// the people who have written to it. A member may reach all of the session. A guest has joined after it
// had earlier conversations, and shares only the present one.

import type { Anabranch, Session } from '#client';
import { all, hasCode, usageError } from '#terminal';
import { labelIn, withLabels } from '../kit/mirror/labels.js';
import type { Mirror } from '../kit/mirror/mirror.js';
import { OPERATOR } from './plugin/protocol.js';

type Role = 'member' | 'guest';

const labelOf = (person: string): string => `person-${person}`;

/** Where a person's conversation goes if the chat's own key has other people's. */
const separateKey = (key: string, person: string): string => `${key}:${labelOf(person)}`;

export const labelsOfMember = (person: string | undefined): Record<string, Role> =>
  person === undefined || person === OPERATOR ? {} : { [labelOf(person)]: 'member' };

export function unlessMissing(error: unknown): undefined {
  if (hasCode(error, 'session_not_found')) return undefined;
  throw error;
}

/** The key of the latest session of this chat that the person is a member of, or else an unused one. */
export async function keyFor(client: Anabranch, key: string, person: string): Promise<string> {
  if (person === OPERATOR) return key;
  const query = { prefix: key, label: `${labelOf(person)}=member`, order: 'recent' } as const;
  const theirs = (await all((page) => client.sessions({ ...page, ...query }))).find(
    (one) => one.key === key || one.key.startsWith(separateKey(key, '')),
  );
  if (theirs) return theirs.key;
  const isTaken = await client.session(key).get().catch(unlessMissing);
  return isTaken ? separateKey(key, person) : key;
}

/** Whether a new conversation of this person may go on in the session. */
export async function isTheirs(session: Session, key: string, person: string): Promise<boolean> {
  if (person === OPERATOR) return session.key === key;
  return labelIn((await session.get()).labels, labelOf(person)) === 'member';
}

/** Each reset saves a checkpoint, which the log still has after it has been deleted. */
async function hasEarlierConversations(session: Session): Promise<boolean> {
  const type = ['CheckpointSaved', 'TranscriptImported'];
  const events = await all((page) => session.log({ ...page, type }));
  return events.some(
    ({ type, data }) =>
      type === 'TranscriptImported' || String(data.name).startsWith('before-compaction/'),
  );
}

/** The person's role in the chat's session. It is decided and recorded at their first message. */
export async function admit(mirror: Mirror, person: string): Promise<Role> {
  // A chat without a link has been given the key of the person's own session.
  if (person === OPERATOR || !mirror.link) return 'member';
  const { session } = mirror.place();
  const { labels } = await session.get();
  const known = labelIn(labels, labelOf(person));
  if (known !== undefined) return known === 'member' ? known : 'guest';
  const isOwn = session.key.endsWith(`:${labelOf(person)}`);
  const role = !isOwn && (await hasEarlierConversations(session)) ? 'guest' : 'member';
  // A session has room for only so many labels. Someone whose label does not fit is treated as a
  // newcomer each time, which never gives them a conversation that is not theirs.
  await session
    .put({ labels: withLabels(labels, { [labelOf(person)]: role }) })
    .catch((error: unknown) => {
      if (!hasCode(error, 'invalid_request')) throw error;
    });
  return role;
}

/** Every command can show or load an earlier conversation, or change one's checkpoints. */
export async function checkMayUseCommands(
  mirror: Mirror,
  person: string | undefined,
): Promise<void> {
  if (person !== undefined && (await admit(mirror, person)) === 'member') return;
  throw usageError(
    "You have joined a chat that has other people's earlier conversations, so you cannot use these commands here. Send /new to start your own. The operator can give everybody a chat of their own by setting session.dmScope to per-channel-peer.",
  );
}
