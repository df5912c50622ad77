// Links a conversation to a session and a branch: for the first time, or again after the store has lost data.

import { randomBytes } from 'node:crypto';
import type { Session } from '#client';
import { excerpt, readAnyway, textOf, viewOf } from '#formats';
import { plain, usageError } from '#terminal';
import type { Conversation, Cursor, HostAdapter, Line, Step } from '../conversation.js';
import { ignoreMissingSession, ignoreUnknownRef } from '../errors.js';
import { positionIn, type Link, type Position } from '../state/links.js';
import { recordIn } from './log-file.js';
import type { Mirror } from './mirror.js';

const TITLE_LENGTH = 80;

/** Returns the text of the first message with this role, skipping notices that the host has injected. */
export async function firstTextBy(
  role: 'user' | 'assistant',
  steps: AsyncIterable<Step>,
  { name: format }: HostAdapter,
): Promise<string | undefined> {
  for await (const step of steps) {
    const record = 'text' in step ? recordIn(step.text) : undefined;
    const facts = record && readAnyway(format, record).facts;
    if (facts?.role === role && !facts.line?.aside)
      return textOf(viewOf(format, record)?.parts ?? []);
  }
  return undefined;
}

/** Imports the whole transcript into an existing session that this machine has no record of having written to. */
async function importInto(
  session: Session,
  conversation: Conversation,
  target: { format: string; branch: string; ifEpoch: number },
): Promise<Position & Cursor> {
  let last: Line | undefined;
  async function* bytes(): AsyncGenerator<Uint8Array> {
    for await (const step of conversation.stepsAfter(undefined))
      if ('text' in step) yield Buffer.from(`${(last = step).text}\n`);
  }
  const imported = await session.import(bytes, target);
  const cursor = (await last?.cursor()) ?? START;
  return { ...positionIn(imported), ...cursor, start: cursor.offset };
}

const START: Cursor = { start: 0, offset: 0, seal: '' };

/** Links a conversation to a branch, from its first line. Does nothing before the first reply, to avoid empty sessions. */
async function linkFromStart(
  { client, conversation, host, dataRules }: Mirror,
  { key, branch }: Pick<Link, 'key' | 'branch'>,
): Promise<Link | undefined> {
  const all = (): AsyncIterable<Step> => conversation.stepsAfter(undefined);
  if ((await firstTextBy('assistant', all(), host)) === undefined) return undefined;

  const session = client.session(key);
  const isEmpty = (await session.open()).seen.head === 'e0';
  if (dataRules) await session.put({ dataRules });
  const { head, version, epoch } =
    (await session.branch(branch).catch(ignoreUnknownRef)) ??
    (await session.fork(branch, { from: 'e0' }));
  if (head !== 'e0') {
    const target = { format: host.name, branch, ifEpoch: epoch };
    const joined = conversation.join?.(session) ?? importInto(session, conversation, target);
    return { key, ...(await joined) };
  }
  const prompt = excerpt((await firstTextBy('user', all(), host)) ?? '', TITLE_LENGTH);
  const title = prompt.replace(/\p{Cc}/gu, ' ').toWellFormed();
  if (isEmpty) await session.put({ format: host.name, title: title || undefined });
  return { key, branch, head, version, ...START };
}

export async function createLink(mirror: Mirror): Promise<Link | undefined> {
  const { id, key } = mirror.conversation;
  const link = (await linkCopy(mirror)) ?? (await linkFromStart(mirror, { key, branch: 'main' }));
  if (link) await mirror.links.set(id, link);
  return link;
}

/** Stores the whole transcript again. Needed when the store is older than the link, as after restoring a backup. */
export async function relink(mirror: Mirror, lost: Link): Promise<Link | undefined> {
  const { id } = mirror.conversation;
  const link = await linkFromStart(mirror, lost);
  await (link ? mirror.links.set(id, link) : mirror.links.delete(id));
  const where = link ? `, on ${plain(link.branch)}` : '';
  mirror.notices.push(
    `The store has lost turns of this conversation, so it is stored again${where}.`,
  );
  return link;
}

/** Forks a branch for a conversation that the host has copied. Throws if the original's session was deleted. */
async function linkCopy(mirror: Mirror): Promise<Link | undefined> {
  const origin = await mirror.conversation.origin?.();
  const original = origin && (await mirror.links.get(origin.id));
  const cursor = original && (await origin.copiedThrough(original));
  if (!cursor) return undefined;
  const { key, branch, head, erased } = original;
  const name = `fork-${randomBytes(3).toString('hex')}`;
  const fork = await mirror.client.session(key).fork(name, { from: head }).catch(ignoreUnknownRef);
  if (!fork) return undefined;
  mirror.notices.push(`This conversation is on new branch ${name}, from ${plain(branch)}.`);
  // The copy has the original's erased texts, though perhaps at other places, so every erasure is looked at again.
  const erasures = { erased, erasuresReadThrough: 0 };
  return { key, ...positionIn(fork), ...cursor, previous: { key, branch }, ...erasures };
}

/** Tells a deleted session from a lost one: only a deleted session still has an event log, which records the deletion. */
const wasDeleted = async (session: Session): Promise<boolean> =>
  (await session.log({ limit: 1 }).catch(ignoreMissingSession)) !== undefined;

/**
 * Handles a conversation whose session no longer exists. If the store lost the session, the transcript is stored again. If
 * someone deleted it, this throws, except in a messaging chat: that cannot get a new key, so its future messages are saved.
 */
export async function handleMissingSession(mirror: Mirror): Promise<void> {
  const { link, conversation } = mirror;
  if (link && !(await wasDeleted(mirror.current().session))) {
    await relink(mirror, link);
    return;
  }
  const deleted = `Session ${plain(link?.key ?? conversation.key)} has been deleted`;
  if (!link || (conversation.project ?? conversation.parent) !== undefined)
    throw usageError(`${deleted}, so this conversation is no longer saved. Start a new one.`);
  const { key, file, offset, seal } = link;
  const empty = await mirror.client.session(key).put({ format: mirror.host.name });
  const cursor = { file, start: offset, offset, seal };
  await mirror.links.set(conversation.id, { key, ...positionIn(empty), ...cursor });
  mirror.notices.push(`${deleted}. This chat is saved again from here on.`);
}
