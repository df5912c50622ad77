// Gives a conversation its session, once there is something to store.

import { randomBytes } from 'node:crypto';
import type { Session } from '#client';
import { excerpt, readAnyway, textOf, viewOf } from '#formats';
import { plain, usageError } from '#terminal';
import type { Conversation, Cursor, Host, Line, Step } from '../host.js';
import { positionIn, type Link, type Position } from './links.js';
import { recordIn } from './log-file.js';
import type { Mirror } from './mirror.js';

const TITLE_LENGTH = 80;

/** The text of the first line that the user or the model wrote. A host's notices do not count. */
export async function firstSaidBy(
  role: 'user' | 'assistant',
  steps: AsyncIterable<Step>,
  { name: format }: Host,
): Promise<string | undefined> {
  for await (const step of steps) {
    const record = 'text' in step ? recordIn(step.text) : undefined;
    const facts = record && readAnyway(format, record).facts;
    if (facts?.role === role && !facts.line?.aside)
      return textOf(viewOf(format, record)?.parts ?? []);
  }
  return undefined;
}

/** For a session that `anabranch import` made, or whose link has been lost. */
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

/** Undefined until the model has replied, so that opening a host and leaving it stores nothing. */
async function firstLink({
  client,
  conversation,
  host,
  dataRules,
}: Mirror): Promise<Link | undefined> {
  const session = client.session(conversation.key);
  const all = (): AsyncIterable<Step> => conversation.stepsAfter(undefined);
  if ((await firstSaidBy('assistant', all(), host)) === undefined) return undefined;

  const { key } = session;
  const { head, version, epoch } = (await session.open()).seen;
  if (dataRules) await session.put({ dataRules });
  if (head !== 'e0') {
    const target = { format: host.name, branch: 'main', ifEpoch: epoch };
    const joined = conversation.join?.(session) ?? importInto(session, conversation, target);
    return { key, ...(await joined) };
  }
  const prompt = excerpt((await firstSaidBy('user', all(), host)) ?? '', TITLE_LENGTH);
  const title = prompt.replace(/\p{Cc}/gu, ' ').toWellFormed();
  await session.put({ format: host.name, title: title || undefined });
  return { key, branch: 'main', head, version, ...START };
}

export async function linkAnew(mirror: Mirror): Promise<Link | undefined> {
  const link = (await linkOfCopy(mirror)) ?? (await firstLink(mirror));
  if (link) await mirror.links.set(mirror.conversation.id, link);
  return link;
}

/** If the original's session has been deleted, this fails, and so its lines are not stored again. */
async function linkOfCopy(mirror: Mirror): Promise<Link | undefined> {
  const origin = await mirror.conversation.origin?.();
  const original = origin && (await mirror.links.get(origin.id));
  const cursor = original && (await origin.copiedThrough(original));
  if (!cursor) return undefined;
  const { key, branch, head } = original;
  const name = `fork-${randomBytes(3).toString('hex')}`;
  const fork = await mirror.client.session(key).fork(name, { from: head });
  mirror.notices.push(`This conversation is on new branch ${name}, from ${plain(branch)}.`);
  return { key, ...positionIn(fork), ...cursor, previous: { key, branch } };
}

/** What was deleted is never stored again. A chat cannot take another key, so it goes on in a new session. */
export async function afterDeletion(mirror: Mirror): Promise<void> {
  const { link, conversation } = mirror;
  const deleted = `Session ${plain(link?.key ?? conversation.key)} has been deleted`;
  if (!link || (conversation.project ?? conversation.parent) !== undefined)
    throw usageError(`${deleted}, so this conversation is no longer saved. Start a new one.`);
  const { key, file, offset, seal } = link;
  const empty = await mirror.client.session(key).put({ format: mirror.host.name });
  const cursor = { file, start: offset, offset, seal };
  await mirror.links.set(conversation.id, { key, ...positionIn(empty), ...cursor });
  mirror.notices.push(`${deleted}. This chat is saved again from here on.`);
}
