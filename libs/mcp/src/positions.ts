// Where on a branch a tool acts.

import type { Context } from '#client';
import { viewOf } from '#formats';
import type { Place } from './tool.js';

export interface Fence {
  readonly branch: string;
  readonly ifEpoch: number;
}

/** A tool keeps nothing between calls, so it fences by the epoch as it is now. That meets `requireFence`. */
export async function fenceOf({ session, usualBranch }: Place, named?: string): Promise<Fence> {
  const name = named ?? usualBranch;
  const { branch, epoch } = await (name === undefined ? session.get() : session.branch(name));
  return { branch, ifEpoch: epoch };
}

export const lastTurnOf = ({ session }: Place, ref: string): Promise<Context> =>
  session.context({ ref, maxTokens: 1 });

/** Hosts put their own prefix before a tool's name. */
export const isCalling = ({ openToolCalls }: Context, tool: string): boolean =>
  openToolCalls.some(({ name }) => name.endsWith(tool));

/** A ref to just before the open calls, and before the reasoning and other calls that lead up to them. */
export function beforeOpenCalls({ openToolCalls, entries, messages, formats }: Context): string {
  const isCallPreamble = (at: number): boolean => {
    const view = at < 0 ? undefined : viewOf(formats[at] ?? '', messages[at]);
    return view?.role === 'assistant' && view.parts.every(({ type }) => type !== 'text');
  };
  let first = entries.findIndex((id) => openToolCalls.some(({ entry }) => entry === id));
  while (isCallPreamble(first - 1)) first--;
  return `${entries[first] ?? openToolCalls[0]?.entry ?? ''}~1`;
}

/**
 * Where a host stores the conversation on this branch, its head is the very call that is being served.
 * Whoever went on from there would find that call unanswered, and might make it again.
 */
export async function refBeforeOwnCall(
  place: Place,
  branch: string,
  tool: string,
): Promise<string | undefined> {
  const turn = await lastTurnOf(place, branch);
  return isCalling(turn, tool) ? beforeOpenCalls(turn) : undefined;
}
