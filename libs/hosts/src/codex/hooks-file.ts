// Edits Anabranch's entries in Codex's hooks.json. Codex records its trust in a hook by the hook's position in that
// file, so the user's own hooks must never move.

import { readFile, rm, writeFile } from 'node:fs/promises';
import { z } from 'zod';
import { fileError, usageError } from '#terminal';
import { recordIn } from '../kit/mirror/log-file.js';

/** Timeouts are in seconds. Codex allows 3 at most for the end of a session and for an interrupt. */
const EVENTS = {
  SessionStart: { timeout: 60, additionalContextLimit: 0 },
  // A command may wait for a summary. The context limit of 0 stops Codex from truncating a long briefing.
  UserPromptSubmit: { timeout: 900, additionalContextLimit: 0 },
  Stop: { timeout: 60 },
  PostCompact: { timeout: 60 },
  SubagentStart: { timeout: 60 },
  SubagentStop: { timeout: 60 },
  Interrupt: { timeout: 3 },
  SessionEnd: { timeout: 3 },
};

export const HOOK_COUNT = Object.keys(EVENTS).length;

const groupSchema = z.looseObject({
  hooks: z.array(z.looseObject({ command: z.unknown().optional() })).optional(),
});
const fileSchema = z.looseObject({ hooks: z.record(z.string(), z.array(groupSchema)).optional() });

type Content = z.infer<typeof fileSchema>;

export const isOurHook = ({ command }: { readonly command?: unknown }): boolean =>
  typeof command === 'string' && /[/\\]anabranch[/\\]hook\.mjs['"]?$/.test(command);

export async function readHooks(path: string): Promise<Content> {
  const text = await readFile(path, 'utf8').catch((error: unknown) => {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return '';
    throw fileError('read', path, error);
  });
  // `trim` also removes a byte order mark.
  const content = recordIn(text.trim() || '{}');
  if (content && fileSchema.safeParse(content).success) return content;
  throw usageError(
    `${path} is not JSON with lists of hooks, so Codex cannot read it either. Nothing was changed. Correct it, and try again.`,
  );
}

export function addOurs(content: Content, command: string): Content {
  const hooks = { ...content.hooks };
  for (const [event, options] of Object.entries(EVENTS)) {
    const ours = { type: 'command', command, ...options };
    const groups = hooks[event] ?? [];
    hooks[event] = groups.some((group) => group.hooks?.some(isOurHook))
      ? groups.map((group) => ({
          ...group,
          hooks: group.hooks?.map((hook) => (isOurHook(hook) ? ours : hook)),
        }))
      : [...groups, { hooks: [ours] }];
  }
  return { ...content, hooks };
}

/** Removes Anabranch's hooks. A group that this empties stays if the user's hooks follow, so that they do not move. */
export function removeOurs(content: Content): Content {
  const events = Object.entries(content.hooks ?? {}).flatMap(([event, groups]) => {
    const isOnlyOurs = ({ hooks = [] }: (typeof groups)[number]): boolean =>
      hooks.length > 0 && hooks.every(isOurHook);
    const left = groups
      .slice(0, groups.findLastIndex((group) => !isOnlyOurs(group)) + 1)
      .map((group) => ({ ...group, hooks: group.hooks?.filter((hook) => !isOurHook(hook)) }));
    return left.length > 0 || groups.length === 0 ? [[event, left] as const] : [];
  });
  return { ...content, hooks: content.hooks && Object.fromEntries(events) };
}

export async function writeHooks(path: string, content: Content): Promise<void> {
  const text = JSON.stringify(content, null, 2);
  const isEmpty = JSON.stringify(content) === '{"hooks":{}}';
  await (isEmpty ? rm(path) : writeFile(path, `${text}\n`)).catch((error: unknown) => {
    throw fileError('write', path, error);
  });
}
