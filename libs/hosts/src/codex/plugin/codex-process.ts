// How the Codex that runs a hook was started. Only Linux tells another process that.

import { appendFileSync, readFileSync, readlinkSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { parseArgs } from 'node:util';

export interface CodexProcess {
  readonly program: string;
  /** Those of its options that may say where the model is, such as a profile. */
  readonly options: readonly string[];
  /** Whether it is `codex exec`. */
  readonly isExec: boolean;
}

/** A restore decides the model and the approvals itself. */
const DECIDED = /^\s*(model\s*=|approval|sandbox|default_permissions)/;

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
  const settings = (config ?? []).map(String).filter((setting) => !DECIDED.test(setting));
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

/** `codex exec` shows nothing of what a hook says, so this adds it to that command's standard error. */
export function printBeside(pid: number, text: string): void {
  const path = `/proc/${pid}/fd/2`;
  try {
    // In a file, Codex goes on writing from its own position, so its last lines need room.
    const room = statSync(path).isFile() ? `${' '.repeat(400)}\n` : '';
    appendFileSync(path, `${room}${text}\n`);
  } catch {
    // A socket cannot be opened in this way.
  }
}
