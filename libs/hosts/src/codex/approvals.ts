// Converts between Codex's permission settings and lists of approval names. A looser setting has every approval of a
// stricter one, so a restore that withdraws approvals can only make a setting stricter.

import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fieldsIn, listIn, type Fields } from '#formats';
import type { Approval } from '../kit/protocol.js';

const WRITE = 'Write in the workspace (sandbox workspace-write)';
const NETWORK = 'Use the network';
const WRITE_IN = 'Write in the folder ';
const FULL_ACCESS = 'Run without a sandbox (danger-full-access)';
const ON_REQUEST = 'Run any command that the sandbox allows (approval policy on-request)';
const NEVER = 'Never ask (approval policy never)';
const AUTO_REVIEW = 'Let a model answer requests for approval';

/** Matches the rule that Codex saves for "don't ask again for commands that start with…". */
const SAVED_RULE = /^prefix_rule\(pattern=(.*), decision="allow"\)\s*$/gm;

/** Each of Codex's three permission settings, as the names of the approvals that it grants. */
export interface Permissions {
  readonly sandbox: readonly string[];
  readonly policy: readonly string[];
  readonly reviewer: readonly string[];
}

function sandboxApprovals(sandbox: Fields): string[] {
  const { type, network_access: network, writable_roots: roots } = sandbox;
  if (type === 'danger-full-access' || type === 'external-sandbox')
    return [WRITE, NETWORK, FULL_ACCESS];
  return [
    ...(type === 'workspace-write' ? [WRITE] : []),
    ...(network === true ? [NETWORK] : []),
    ...listIn(roots).map((root) => WRITE_IN + String(root)),
  ];
}

/** Reads the permissions from the payload of a `turn_context` line. */
export function permissionsIn(context: Fields): Permissions {
  const { approval_policy: policy = 'untrusted', approvals_reviewer: reviewer = 'user' } = context;
  return {
    sandbox: sandboxApprovals(fieldsIn(context.sandbox_policy)),
    policy: policy === 'untrusted' ? [] : [ON_REQUEST, ...(policy === 'never' ? [NEVER] : [])],
    reviewer: reviewer === 'user' ? [] : [AUTO_REVIEW],
  };
}

/** Reads the saved rules. They apply to all of the user's conversations, so a restore cannot withdraw them. */
async function savedRules(home: string): Promise<Approval[]> {
  const folder = join(home, 'rules');
  const rules: Approval[] = [];
  for (const name of await readdir(folder).catch((): string[] => [])) {
    if (!name.endsWith('.rules')) continue;
    const path = join(folder, name);
    const text = await readFile(path, 'utf8').catch(() => '');
    for (const [, words = ''] of text.matchAll(SAVED_RULE))
      rules.push({ name: `Run commands that start with ${words}, by ${path}`, isRevocable: false });
  }
  return rules;
}

export async function approvalsIn(context: Fields, home: string): Promise<Approval[]> {
  const { sandbox, policy, reviewer } = permissionsIn(context);
  return [
    ...[...sandbox, ...policy, ...reviewer].map((name) => ({ name, isRevocable: true })),
    ...(await savedRules(home)),
  ];
}

/**
 * Returns the Codex settings to override so that a thread has the permissions `now`, minus `revoked`. `recorded` is
 * what the thread would have without overrides. A setting that is already right is left out, because it may come from
 * a Codex profile that has more detail than a list of approvals can express.
 */
export function changesFor(
  now: Permissions,
  revoked: readonly string[],
  recorded: Permissions,
): Partial<Permissions> {
  const changes: { -readonly [Kind in keyof Permissions]?: string[] } = {};
  for (const kind of ['sandbox', 'policy', 'reviewer'] as const) {
    const kept = now[kind].filter((name) => !revoked.includes(name));
    if ([now, recorded].some((other) => other[kind].join() !== kept.join())) changes[kind] = kept;
  }
  return changes;
}

const rootsIn = (sandbox: readonly string[]): string[] =>
  sandbox.filter((name) => name.startsWith(WRITE_IN)).map((name) => name.slice(WRITE_IN.length));

function sandboxOptions(sandbox: readonly string[]): string[] {
  if (sandbox.includes(FULL_ACCESS)) return ['-s', 'danger-full-access'];
  if (!sandbox.includes(WRITE)) return ['-s', 'read-only'];
  return [
    ...['-s', 'workspace-write'],
    ...['-c', `sandbox_workspace_write.network_access=${String(sandbox.includes(NETWORK))}`],
    ...['-c', `sandbox_workspace_write.writable_roots=${JSON.stringify(rootsIn(sandbox))}`],
  ];
}

/** Converts permissions to flags for `codex resume`. The policy `untrusted` has no flag, but survives a resume. */
export function asOptions({ sandbox, policy, reviewer }: Partial<Permissions>): string[] {
  return [
    ...(sandbox ? sandboxOptions(sandbox) : []),
    ...(policy?.length ? ['-a', policy.includes(NEVER) ? 'never' : 'on-request'] : []),
    ...(reviewer ? ['-c', `approvals_reviewer=${reviewer.length ? 'auto_review' : 'user'}`] : []),
  ];
}

function sandboxPolicy(sandbox: readonly string[]): object {
  const networkAccess = sandbox.includes(NETWORK);
  if (sandbox.includes(FULL_ACCESS)) return { type: 'dangerFullAccess' };
  if (!sandbox.includes(WRITE)) return { type: 'readOnly', networkAccess };
  return { type: 'workspaceWrite', networkAccess, writableRoots: rootsIn(sandbox) };
}

/** Returns the parameters for the app server's `thread/settings/update`. */
export function asThreadSettings({ sandbox, policy, reviewer }: Partial<Permissions>): Fields {
  return {
    sandboxPolicy: sandbox && sandboxPolicy(sandbox),
    approvalPolicy: policy && ['untrusted', 'on-request', 'never'][policy.length],
    approvalsReviewer: reviewer && (reviewer.length ? 'auto_review' : 'user'),
  };
}
