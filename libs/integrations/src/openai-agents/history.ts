// A local copy of a branch's context, which is updated by fetching only the changes.

import type { AgentInputItem } from '@openai/agents';
import type { Branch } from '#client';
import { changesSince, type Version } from '../changes-since.js';
import { asItemText, isSystem, itemOf, orphansIn } from './items.js';

export interface History extends Version {
  readonly head: string;
  readonly epoch: number;
  readonly hasOpenCalls: boolean;
  readonly messages: readonly Stored[];
}

interface Stored {
  readonly entry: string;
  readonly format: string;
  readonly message: Record<string, unknown>;
}

export async function readHistory(branch: Branch, earlier?: History): Promise<History> {
  const context = await changesSince(earlier, (options) =>
    branch.context<Stored['message']>(options),
  );
  const added = context.messages.map((message, at) => ({
    entry: context.entries[at] ?? '',
    format: context.formats[at] ?? '',
    message,
  }));
  return {
    head: context.head,
    version: context.version ?? branch.seen.version,
    versionTime: context.versionTime,
    epoch: context.epoch ?? branch.seen.epoch,
    hasOpenCalls: context.openToolCalls.length > 0,
    messages: (earlier?.messages.slice(0, context.keep ?? 0) ?? []).concat(added),
  };
}

const textIn = ({ message, format, entry }: Stored): string => asItemText(message, format, entry);

export const textsIn = ({ messages }: History, start?: number, end?: number): string[] =>
  messages.slice(start, end).map(textIn);

export const itemsIn = (history: History, start?: number): AgentInputItem[] =>
  textsIn(history, start).map(itemOf);

/** Returns the items that other writers added during a run, except results whose calls are not among those items. */
export function otherTexts({ messages }: History, known: ReadonlySet<string>): string[] {
  const texts = messages.filter(({ entry }) => !known.has(entry)).map(textIn);
  const items = texts.map(itemOf);
  const orphans = new Set<unknown>(orphansIn(items));
  return texts.filter((_, at) => !orphans.has((items[at] as { callId?: unknown }).callId));
}

/** Returns the last message among the first `count` that is not a system message. */
export const lastTurnIn = ({ messages }: History, count = messages.length): Stored | undefined =>
  messages.slice(0, count).findLast(({ message }) => !isSystem(message as AgentInputItem));
