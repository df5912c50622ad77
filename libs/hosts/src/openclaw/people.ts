// By default OpenClaw gives everybody's direct messages one key. Such a chat's session is labelled with
// the people who have taken part in it, and a new conversation is given only a session of its sender.

import type { Anabranch, SessionInfo } from '#client';
import { all, hasCode } from '#terminal';
import { labelIn, withLabels } from '../kit/mirror/labels.js';
import type { Mirror } from '../kit/mirror/mirror.js';

const labelOf = (person: string): string => `person-${person}`;

/** Where a person's conversation goes if the chat's own key has other people's. */
export const separateKey = (key: string, person: string): string => `${key}:${labelOf(person)}`;

export const hasTakenPart = ({ labels }: Pick<SessionInfo, 'labels'>, person: string): boolean =>
  labelIn(labels, labelOf(person)) !== undefined;

export function unlessMissing(error: unknown): undefined {
  if (hasCode(error, 'session_not_found')) return undefined;
  throw error;
}

/** The key of the person's latest session of this chat, or else one that nobody has used. */
export async function keyFor(client: Anabranch, key: string, person: string): Promise<string> {
  const query = { prefix: key, label: labelOf(person), order: 'recent' } as const;
  const theirs = (await all((page) => client.sessions({ ...page, ...query }))).find(
    (one) => one.key === key || one.key.startsWith(separateKey(key, '')),
  );
  if (theirs) return theirs.key;
  const isTaken = await client.session(key).get().catch(unlessMissing);
  return isTaken ? separateKey(key, person) : key;
}

export async function notePerson(mirror: Mirror, person: string): Promise<void> {
  if (!mirror.link) return;
  const { session } = mirror.place();
  const info = await session.get();
  if (hasTakenPart(info, person)) return;
  // A session has room for only so many labels. A person without one is given less, never more.
  await session
    .put({ labels: withLabels(info.labels, { [labelOf(person)]: 'yes' }) })
    .catch((error: unknown) => {
      if (!hasCode(error, 'invalid_request')) throw error;
    });
}
