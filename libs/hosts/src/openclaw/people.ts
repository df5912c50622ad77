// By default, OpenClaw puts everyone's direct messages into one chat. To keep them private, the chat's session has a
// label with each sender's role. A "member" may use all of the session's history. A "guest" first wrote when the
// session already had earlier conversations, and shares only the current one.

import { AnabranchError, type Anabranch, type Session } from '#client';
import { all, usageError } from '#terminal';
import { ignoreMissingSession, ignoring } from '../kit/errors.js';
import { labelIn, withLabels } from '../kit/mirror/labels.js';
import type { Mirror } from '../kit/mirror/mirror.js';
import { OPERATOR } from './plugin/protocol.js';

type Role = 'member' | 'guest';

const labelOf = (person: string): string => `person-${person}`;

/** The key of a person's own session, used when the session with the chat's key belongs to other people. */
const separateKey = (key: string, person: string): string => `${key}:${labelOf(person)}`;

export const labelsOfMember = (person: string | undefined): Record<string, Role> =>
  person === undefined || person === OPERATOR ? {} : { [labelOf(person)]: 'member' };

/** Returns the key of this chat's latest session that the person is a member of, or else an unused key. */
export async function keyFor(client: Anabranch, key: string, person: string): Promise<string> {
  if (person === OPERATOR) return key;
  const query = { prefix: key, label: `${labelOf(person)}=member`, order: 'recent' } as const;
  const theirs = (await all((page) => client.sessions({ ...page, ...query }))).find(
    (one) => one.key === key || one.key.startsWith(separateKey(key, '')),
  );
  if (theirs) return theirs.key;
  const isTaken = await client.session(key).get().catch(ignoreMissingSession);
  return isTaken ? separateKey(key, person) : key;
}

/** Whether the person may use all of this session's history. OpenClaw's operator may if the session's key is `key`. */
export async function isMemberOf(session: Session, key: string, person: string): Promise<boolean> {
  if (person === OPERATOR) return session.key === key;
  return labelIn((await session.get()).labels, labelOf(person)) === 'member';
}

/** Whether the chat was ever reset, compacted or imported. It searches the event log, as checkpoints can be deleted. */
async function hasEarlierConversations(session: Session): Promise<boolean> {
  const type = ['CheckpointSaved', 'TranscriptImported'];
  const events = await all((page) => session.log({ ...page, type }));
  return events.some(
    ({ type, data }) =>
      type === 'TranscriptImported' || String(data.name).startsWith('before-compaction/'),
  );
}

/** Returns the person's role in the chat's session. The role is decided and recorded at their first message. */
export async function assignRole(mirror: Mirror, person: string): Promise<Role> {
  // A chat that is not stored yet will go into a session of this person's, so they get full access.
  if (person === OPERATOR || !mirror.link) return 'member';
  const { session } = mirror.current();
  const { labels } = await session.get();
  const known = labelIn(labels, labelOf(person));
  if (known !== undefined) return known === 'member' ? known : 'guest';
  const isOwn = session.key.endsWith(`:${labelOf(person)}`);
  const role = !isOwn && (await hasEarlierConversations(session)) ? 'guest' : 'member';
  // A session can have only so many labels. A person whose label does not fit is treated as a newcomer each time, which
  // never gives them someone else's conversation.
  const withRole = withLabels(labels, { [labelOf(person)]: role });
  await session.put({ labels: withRole }).catch(ignoring('invalid_request'));
  return role;
}

/** Throws unless the person is a member, because the model could tell a guest what it finds in earlier conversations. */
export async function checkMayUseTools(mirror: Mirror, person: string | undefined): Promise<void> {
  if (person !== undefined && (await assignRole(mirror, person)) === 'member') return;
  throw new AnabranchError(
    'forbidden',
    "This chat's history has other people's earlier conversations, so it cannot be read for this sender.",
  );
}

/** Throws unless the person is a member, because every command can reveal or change an earlier conversation. */
export async function checkMayUseCommands(
  mirror: Mirror,
  person: string | undefined,
): Promise<void> {
  if (person !== undefined && (await assignRole(mirror, person)) === 'member') return;
  throw usageError(
    "You have joined a chat that has other people's earlier conversations, so you cannot use these commands here. Send /new to start your own. The operator can give everybody a chat of their own by setting session.dmScope to per-channel-peer.",
  );
}
