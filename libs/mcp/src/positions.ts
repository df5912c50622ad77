// Finds the point of a branch at which a tool should act.

import type { Context } from '#client';
import { viewOf } from '#formats';
import type { Place } from './tool.js';

export interface Fence {
  readonly branch: string;
  readonly ifEpoch: number;
}

/** Returns a branch's name and current epoch, as the write precondition that the policy `requireFence` demands. */
export async function fenceOf({ session, usualBranch }: Place, named?: string): Promise<Fence> {
  const name = named ?? usualBranch;
  const { branch, epoch } = await (name === undefined ? session.get() : session.branch(name));
  return { branch, ifEpoch: epoch };
}

export const lastTurnOf = ({ session }: Place, ref: string): Promise<Context> =>
  session.context({ ref, maxTokens: 1 });

/** Whether the context has an unanswered call of this tool. Hosts add a prefix to tool names, so only the end counts. */
export const isCalling = ({ openToolCalls }: Context, tool: string): boolean =>
  openToolCalls.some(({ name }) => name.endsWith(tool));

/** Returns a ref to just before the unanswered tool calls, and before the reasoning and calls that lead up to them. */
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
 * Returns a ref to just before the tool call that is being served, if the host has stored that call on this branch.
 * An agent that continued from the head would find the call unanswered, and might repeat it.
 */
export async function refBeforeOwnCall(
  place: Place,
  branch: string,
  tool: string,
): Promise<string | undefined> {
  const turn = await lastTurnOf(place, branch);
  return isCalling(turn, tool) ? beforeOpenCalls(turn) : undefined;
}
