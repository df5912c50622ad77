// Has the host go on from an entry: its messages, its model and its approvals.

import type { Session } from '#client';
import { plain } from '#terminal';
import type { Position } from '../mirror/links.js';
import type { Mirror } from '../mirror/mirror.js';
import { settingsAt } from '../mirror/settings.js';
import type { Approval, Result } from '../protocol.js';

export interface Loading {
  readonly session: Session;
  readonly ref: string;
  /** Says in the host's list of conversations what this one is, such as `main at before-refactor`. */
  readonly label: string;
  /** Puts a branch at the entry, and returns it with what to tell the user. */
  readonly move: (entry: string) => Promise<Position & { lines: readonly string[] }>;
}

function approvalLines(approvals: readonly Approval[]): string[] {
  const listed = (heading: string, isRevocable: boolean): string[] => {
    const names = approvals.filter((one) => one.isRevocable === isRevocable);
    return names.length > 0 ? [heading, ...names.map(({ name }) => `  ${plain(name)}`)] : [];
  };
  return [
    ...listed('These approvals were given later, and are withdrawn:', true),
    ...listed(
      'These approvals were given later, and still stand. Anabranch cannot withdraw them:',
      false,
    ),
  ];
}

/** The host is prepared first, so that no branch moves to where the host cannot follow. */
export async function load(
  mirror: Mirror,
  { session, ref, label, move }: Loading,
): Promise<Result> {
  const { entry, settings, lastReplyBy } = await settingsAt(session, ref, mirror.host);
  const { title: about, format } = await session.get();
  const model = settings.model ?? (format === mirror.host.name ? lastReplyBy : undefined);
  const title = about ? `${label}: ${about}` : label;
  const prepared = await mirror.conversation.prepare({ session, entry, title, model });
  const moved = await move(entry).catch(async (error: unknown) => {
    await prepared.discard();
    throw error;
  });
  await mirror.adopt(prepared, session, moved, settings);

  const { model: current, approvals = [] } = mirror.settings;
  const later = approvals.filter(({ name }) => !settings.approvals.includes(name));
  const changesModel = model !== undefined && current !== undefined && model !== current;
  return {
    lines: [
      ...moved.lines,
      ...(changesModel ? [`The model is ${plain(model)} again.`] : []),
      ...approvalLines(later),
      ...(prepared.advice ?? []),
    ],
    load: prepared.load,
    model,
    revoke: later.filter(({ isRevocable }) => isRevocable).map(({ name }) => name),
  };
}

/** Loads a branch as it stands. */
export async function loadBranch(
  mirror: Mirror,
  session: Session,
  name: string,
  lines: readonly string[],
): Promise<Result> {
  const position = await session.branch(name);
  const move = (): ReturnType<Loading['move']> => Promise.resolve({ ...position, lines });
  return load(mirror, { session, ref: position.head, label: name, move });
}
