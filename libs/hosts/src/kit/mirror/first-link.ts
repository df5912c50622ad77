// Gives a conversation its session, once there is something to store.

import type { Session } from '#client';
import { excerpt, readAnyway, textOf, viewOf } from '#formats';
import type { Conversation, Cursor, Host, Line, Step } from '../host.js';
import { positionIn, type Link, type Position } from './links.js';
import { recordIn } from './log-file.js';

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
export async function firstLink(
  session: Session,
  conversation: Conversation,
  host: Host,
  dataRules: string[] | undefined,
): Promise<Link | undefined> {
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
