// Inspects the Codex process that runs a hook. This uses /proc, so other systems than Linux get defaults.

import { appendFileSync, readFileSync, readlinkSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { parseArgs } from 'node:util';

export interface CodexProcess {
  readonly program: string;
  /** The flags that this Codex process was started with and that may select the model's provider, such as a profile. */
  readonly options: readonly string[];
  /** Whether the process is `codex exec`. */
  readonly isExec: boolean;
}

/** Matches Codex's `-c` overrides of the model and permissions. They are not reused, because a restore sets both. */
const SET_BY_RESTORE = /^\s*(model\s*=|approval|sandbox|default_permissions)/;

const WITH_VALUE = { type: 'string' } as const;
const OPTIONS = {
  config: { ...WITH_VALUE, short: 'c', multiple: true },
  profile: { ...WITH_VALUE, short: 'p' },
  'local-provider': WITH_VALUE,
} as const;

export function codexProcess(pid: number | undefined): CodexProcess {
  let program = 'codex';
  let args: string[] = [];
  try {
    const path = readlinkSync(`/proc/${pid ?? 0}/exe`);
    if (/^codex[\w.-]*$/.test(basename(path))) program = path;
    args = readFileSync(`/proc/${pid ?? 0}/cmdline`, 'utf8')
      .split('\0')
      .slice(1);
  } catch {
    // There is no /proc here, or Codex has ended.
  }
  const { values, positionals } = parseArgs({ args, options: OPTIONS, strict: false });
  const { config, profile, oss, 'local-provider': provider } = values;
  const settings = (config ?? []).map(String).filter((setting) => !SET_BY_RESTORE.test(setting));
  return {
    program,
    options: [
      ...settings.flatMap((setting) => ['-c', setting]),
      ...(typeof profile === 'string' ? ['-p', profile] : []),
      ...(oss ? ['--oss'] : []),
      ...(typeof provider === 'string' ? ['--local-provider', provider] : []),
    ],
    isExec: positionals.some((word) => word === 'exec' || word === 'e'),
  };
}

/** Appends text to the standard error of a `codex exec`, which does not show a hook's output itself. */
export function printToStderr(pid: number, text: string): void {
  const path = `/proc/${pid}/fd/2`;
  try {
    // If stderr is a file, Codex's next output lands at its old offset. Padding keeps that from overwriting our text.
    const room = statSync(path).isFile() ? `${' '.repeat(400)}\n` : '';
    appendFileSync(path, `${room}${text}\n`);
  } catch {
    // The text is not shown if stderr is a socket, which cannot be opened through /proc.
  }
}
