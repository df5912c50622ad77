// Completes the names of sessions, branches and checkpoints, from the store that the typed command would use.

import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { Option, type Argument, type Command } from 'commander';
import { connect, settingsOf, type Invocation } from '../invocation.js';
import type { Position } from './position.js';

type Kind = 'session' | 'branch' | 'checkpoint';

const REF: readonly Kind[] = ['branch', 'checkpoint'];

/** Maps the name of an argument, option or placeholder to what it completes to: sessions, branches or checkpoints. */
const KINDS = new Map<string, readonly Kind[]>([
  ['session', ['session']],
  ['branch', ['branch']],
  ['checkpoint', ['checkpoint']],
  ['ref', REF],
  ['other', REF],
  ['source', REF],
]);

/** The user is waiting at the prompt, so a request gets one short attempt. */
const RETRY_OPTIONS = { retries: 0, timeoutMs: 2000 };
const PAGE = { limit: 1000 };

function kindsOf(expected: Option | Argument): readonly Kind[] {
  const valueName = expected instanceof Option ? /<(.*)>/.exec(expected.flags)?.[1] : undefined;
  const name = !valueName && expected.name() === 'key' ? 'session' : expected.name();
  return KINDS.get(name) ?? KINDS.get(valueName ?? '') ?? [];
}

async function namesOfKind(run: Invocation, kind: Kind, prefix: string): Promise<string[]> {
  if (kind === 'session')
    return (await run.client.sessions({ ...PAGE, prefix })).items.map(({ key }) => key);
  const session = await run.session();
  const page = await (kind === 'branch' ? session.branches(PAGE) : session.checkpoints(PAGE));
  return page.items.map(({ name }) => name);
}

/** Whether a store exists. Completion checks first, because opening a missing store would create it. */
function hasStore(command: Command): boolean {
  const { url, data } = settingsOf(command);
  const { esdbUrl } = command.optsWithGlobals<{ esdbUrl?: string }>();
  return (url ?? esdbUrl) !== undefined || existsSync(join(data, 'events.db'));
}

export async function namesAt(
  { expects, values }: Position,
  prefix: string,
  completion: Command,
): Promise<{ value: string; description: string }[]> {
  const kinds = expects ? kindsOf(expects) : [];
  const program = completion.parent;
  for (const [option, value] of values) {
    if (!program?.options.includes(option)) continue;
    const expanded = value.replace(/^~(?=\/)/, homedir);
    program.setOptionValue(option.attributeName(), expanded);
  }
  if (kinds.length === 0 || !hasStore(completion)) return [];

  const connection = await connect(completion, RETRY_OPTIONS);
  try {
    const lists = kinds.map(async (kind) =>
      (await namesOfKind(connection.run, kind, prefix)).map((value) => ({
        value,
        description: kind,
      })),
    );
    return (await Promise.all(lists)).flat();
  } finally {
    await connection.close();
  }
}
