// Withdraws approvals after a restore. A plugin cannot change Claude Code's permission mode or rules, but it can make
// Claude Code ask about a tool call. So the user is asked about each call that a withdrawn approval may have allowed.

import type { EngineInterface, EngineState, EventOf, ResultOf } from 'claude-code';

type Call = EventOf['tool.check'];
type Verdict = ResultOf['tool.check'];

interface Approval {
  readonly name: string;
  readonly isRevocable: boolean;
  readonly kind: 'mode' | 'rule' | 'folder';
  readonly value: string;
}

const MODES = new Map([
  ['acceptEdits', 'accept edits mode'],
  ['auto', 'auto mode'],
  ['bypassPermissions', 'bypass permissions mode'],
]);

/** Rules saved in these files apply to all of the user's conversations, so they are never withdrawn. */
const FILES = new Map([
  ['local', '.claude/settings.local.json'],
  ['project', '.claude/settings.json'],
  ['user', 'your user settings'],
]);
const UNSAVED = new Set(['session', 'cli']);

const EDITING_TOOLS = new Set(['Edit', 'Write', 'NotebookEdit', 'Bash', 'PowerShell']);
const SHELLS = new Set(['Bash', 'PowerShell']);

/** The names of the withdrawn approvals. Like modes and unsaved rules, they last only while Claude Code runs. */
const withdrawn = new Set<string>();

/** Saves the set in Claude Code's environment, because updating the plugin reloads this module. */
async function saveWithdrawn($: EngineInterface): Promise<void> {
  const { CLAUDE_PID: pid } = await $.process.hookEnv();
  await $.env.set('CLAUDE_WITHDRAWN_APPROVALS', JSON.stringify({ pid, names: [...withdrawn] }));
}

/** Reloads the saved set, unless the variable was inherited from another Claude Code that started this one. */
export async function loadWithdrawn($: EngineInterface): Promise<void> {
  const kept = await $.env.get('CLAUDE_WITHDRAWN_APPROVALS');
  if (!kept) return;
  const { pid, names } = JSON.parse(kept);
  if (pid === (await $.process.hookEnv()).CLAUDE_PID) for (const name of names) withdrawn.add(name);
}

function approvalsIn(
  mode = '',
  { rules = [], directories = [] }: Partial<EngineState['rules']> = {},
): Approval[] {
  const given = (
    kind: Approval['kind'],
    value: string,
    name: string,
    source: string,
  ): Approval[] => {
    const file = FILES.get(source);
    if (file) return [{ kind, value, name: `${name}, in ${file}`, isRevocable: false }];
    return UNSAVED.has(source) ? [{ kind, value, name, isRevocable: true }] : [];
  };
  const name = MODES.get(mode);
  // When permissions are bypassed, nothing tells which calls Claude Code would have asked about.
  const isRevocable = mode !== 'bypassPermissions';
  return [
    ...(name ? [{ kind: 'mode', value: mode, name, isRevocable } as const] : []),
    ...rules.flatMap(({ behavior, rule, source }) =>
      behavior === 'allow' ? given('rule', rule, rule, source) : [],
    ),
    ...directories.flatMap(({ path, source }) => given('folder', path, `folder ${path}`, source)),
  ];
}

/** Returns all approvals that Claude Code has, including the withdrawn ones. */
async function approvalsHeld($: EngineInterface): Promise<Approval[]> {
  const mode = await $.state.get({ plugin: 'engine', key: 'mode' });
  const rules = await $.state.get({ plugin: 'engine', key: 'rules' });
  return approvalsIn(mode.value, rules.value);
}

export async function approvalsInForce(
  $: EngineInterface,
): Promise<Pick<Approval, 'name' | 'isRevocable'>[]> {
  const inForce = (await approvalsHeld($)).filter(({ name }) => !withdrawn.has(name));
  // Claude Code may hold the same rule from two sources.
  return [
    ...new Map(inForce.map(({ name, isRevocable }) => [name, { name, isRevocable }])).values(),
  ];
}

/** Marks approvals as withdrawn, and returns any advice for the user. */
export async function withdraw($: EngineInterface, names: readonly string[]): Promise<string[]> {
  for (const name of names) withdrawn.add(name);
  // The conversation must be loaded even if this fails, since its branch has moved already.
  if (names.length > 0) await saveWithdrawn($).catch(() => undefined);
  const isMode = [...MODES.values()].some((name) => names.includes(name));
  const advice =
    'Claude Code still shows that mode, but asks you until you choose a mode with shift+tab.';
  return isMode ? [advice] : [];
}

/** Unmarks the withdrawn approvals that Claude Code no longer has, so that the user can grant them again. */
export async function forgetDropped($: EngineInterface): Promise<void> {
  if (withdrawn.size === 0) return;
  const held = new Set((await approvalsHeld($)).map(({ name }) => name));
  for (const name of withdrawn) if (!held.has(name)) withdrawn.delete(name);
  await saveWithdrawn($);
}

export const hasWithdrawn = (): boolean => withdrawn.size > 0;

/** Returns the real path of a file or, if it does not exist, of its nearest folder. Undefined if unknown. */
async function realPathOf($: EngineInterface, path: string): Promise<string | undefined> {
  const found = await $.fs.stat(path, { resolve: true }).catch(() => undefined);
  if (found) return found.realPath && `${found.realPath.replaceAll('\\', '/')}/`;
  const [, parent, name] = /^(.+)[/\\](.*)$/s.exec(path) ?? [];
  return parent === undefined || name === '..' ? undefined : realPathOf($, parent);
}

/** Whether a call may touch a file outside the folders that are still approved. */
async function mayLeaveFolders(
  $: EngineInterface,
  { tool, input }: Call,
  folders: string[],
): Promise<boolean> {
  if (SHELLS.has(tool)) return true;
  const { file_path, notebook_path, path, pattern } = input as Record<string, unknown>;
  const cwd = await $.session.cwd();
  const named = [file_path, notebook_path, path, tool === 'Glob' && pattern];
  if (tool === 'Glob' || tool === 'Grep') named.push(path ?? cwd);
  const approved = await Promise.all(folders.map((folder) => realPathOf($, folder)));
  for (const one of named.filter((text) => typeof text === 'string')) {
    const real = await realPathOf($, /^([/\\~]|\w:)/.test(one) ? one : `${cwd}/${one}`);
    if (!approved.some((folder) => folder && real?.startsWith(folder))) return true;
  }
  return false;
}

/** Finds the withdrawn approval that may have led to a verdict. When in doubt, it returns one. */
async function reasonFor(
  $: EngineInterface,
  call: Call,
  verdict: Verdict,
): Promise<Approval | undefined> {
  const held = await approvalsHeld($);
  const gone = held.filter(({ name }) => withdrawn.has(name));
  const kept = held.filter(({ name }) => !withdrawn.has(name));
  // In auto mode, an `ask` verdict goes to Claude Code's classifier instead of the user.
  if (verdict.decision === 'ask')
    return gone.find(({ kind, value }) => kind === 'mode' && value === 'auto');
  if (verdict.rule !== undefined) {
    const isIt = ({ kind, value }: Approval): boolean => kind === 'rule' && value === verdict.rule;
    return kept.some(isIt) ? undefined : gone.find(isIt);
  }
  const folders = kept.filter(({ kind }) => kind === 'folder').map(({ value }) => value);
  const leaves = await mayLeaveFolders($, call, [await $.session.root(), ...folders]);
  return gone.find(({ kind, value }) => {
    if (kind === 'mode') return EDITING_TOOLS.has(call.tool) && !call.isReadOnly;
    // The verdict on a compound shell command names no rule, so any rule for that tool may have allowed it.
    if (kind === 'rule') return value.split('(')[0] === call.tool && leaves;
    return leaves;
  });
}

/** Changes a verdict that depends on a withdrawn approval to `ask`, so that the user decides. */
export async function recheck($: EngineInterface, call: Call, verdict: Verdict): Promise<Verdict> {
  if (withdrawn.size === 0 || verdict.decision === 'deny') return verdict;
  const approval = await reasonFor($, call, verdict);
  if (!approval) return verdict;
  return { decision: 'ask', reason: `A restore has withdrawn this approval: ${approval.name}` };
}
