// Converts between a chat's permission settings and the approval names that are stored with a checkpoint.

import { createHash } from 'node:crypto';
import type { Approval } from '../../kit/protocol.js';
import type { SessionEntry } from './api.js';
import type { AllowedCommand } from './private-api.js';
import type { Load } from './protocol.js';

/** Both lists are ordered from the strictest to the loosest. */
const MODES = ['read-only', 'guarded', 'workspace', 'full'];
const ELEVATED = ['off', 'ask', 'on', 'full'];

const modeName = (mode: string): string => `permission mode ${mode}`;
const elevatedName = (level: string): string => `/elevated ${level}`;
const hostName = (host: string): string => `/exec host=${host}`;
const nodeName = (node: string): string => `/exec node=${node}`;

/** Names an allowlist entry. All of an agent's chats can see it, so the arguments appear only as a hash. */
export function commandName({ pattern, argPattern }: AllowedCommand): string {
  const hash = createHash('sha256').update(argPattern ?? '');
  return `always allow ${pattern}${argPattern ? ` #${hash.digest('hex').slice(0, 8)}` : ''}`;
}

export function approvalsOf(
  { elevatedLevel = 'off', permissionMode, execHost, execNode }: Partial<SessionEntry>,
  commands: readonly AllowedCommand[],
): Approval[] {
  const approvals = new Map<string, boolean>();
  if (elevatedLevel !== 'off') approvals.set(elevatedName(elevatedLevel), true);
  // The two strictest modes and the sandbox are restrictions, so a restore must not withdraw them as it does approvals.
  if (permissionMode) approvals.set(modeName(permissionMode), MODES.indexOf(permissionMode) > 1);
  if (execHost) approvals.set(hostName(execHost), execHost !== 'sandbox');
  if (execNode) approvals.set(nodeName(execNode), true);
  for (const command of commands) approvals.set(commandName(command), true);
  return [...approvals].map(([name, isRevocable]) => ({ name, isRevocable }));
}

/** Lowers the permissions in OpenClaw's record of a chat, to withdraw the approvals in `revoke`. It never raises any. */
export function withdraw(entry: SessionEntry, { approvals, revoke = [] }: Load): void {
  const { elevatedLevel = 'off', permissionMode: mode, execHost = '', execNode = '' } = entry;
  if (revoke.includes(elevatedName(elevatedLevel))) {
    const lower = ELEVATED.slice(0, ELEVATED.indexOf(elevatedLevel));
    entry.elevatedLevel = lower.find((level) => approvals.includes(elevatedName(level))) ?? 'off';
  }

  const earlier = MODES.find((one) => approvals.includes(modeName(one)));
  if (mode === undefined) {
    if (earlier && MODES.indexOf(earlier) < 2) entry.permissionMode = earlier;
  } else if (revoke.includes(modeName(mode))) {
    entry.permissionMode = earlier === 'full' ? 'guarded' : earlier;
  }

  if (revoke.includes(hostName(execHost))) entry.execHost = undefined;
  if (approvals.includes(hostName('sandbox'))) entry.execHost = 'sandbox';
  if (revoke.includes(nodeName(execNode))) entry.execNode = undefined;
}
