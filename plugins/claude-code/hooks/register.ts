// Passes Claude Code's events to "anabranch claude-code hook", and does what only a mod can:
// ask the session's model, and swap the conversation. The shapes are those of its protocol.ts.

import type { CommandRunResult, EngineInterface, Register } from 'claude-code';

interface Reply {
  readonly text: string;
  readonly load?: string;
  readonly ask?: {
    readonly source: string;
    readonly attempt: number;
    readonly prompts: readonly string[];
  };
}

const LONGEST_RUN_MS = 600_000;
const SUMMARY_TOKENS = 4096;

let queue: Promise<unknown> = Promise.resolve();
let isSwapping = false;
let lastNotice = '';

const messageOf = (error: unknown): string =>
  error instanceof Error ? error.message : String(error);

async function call($: EngineInterface, fields: object, via: 'hook' | 'detached'): Promise<Reply> {
  const { transcriptPath, dataRules } = await $.session.info();
  // At exit the conversation can no longer be read.
  const rows = via === 'hook' ? await $.session.messages({ last: 1 }) : [];
  const last = 'deny' in rows ? undefined : rows[0];
  const commands = JSON.parse(await $.fs.read(`${$.plugin.root}/commands.json`));
  const { exitCode, stdout, stderr } = await $.process.run(commands[via], {
    stdin: JSON.stringify({
      transcriptPath,
      dataRules: dataRules ?? ['unknown'],
      details: { lastRow: last?.uuid },
      ...fields,
    }),
    env: { NO_COLOR: '1' },
    timeoutMs: LONGEST_RUN_MS,
  });
  if (exitCode !== 0) throw new Error(stderr.trim().replace(/^error: /, ''));
  return stdout ? JSON.parse(stdout) : { text: '' };
}

function inOrder($: EngineInterface, fields: object): Promise<Reply> {
  const reply = queue.then(() => call($, fields, 'hook'));
  queue = reply.catch(() => undefined);
  return reply;
}

/** Never fails, and says a thing once rather than after every turn. */
async function keepUp($: EngineInterface, event: 'turn' | 'compact'): Promise<void> {
  const notice = await inOrder($, { event }).then(
    ({ text }) => text,
    (error) => `Not saved yet: ${messageOf(error)}`,
  );
  if (notice && notice !== lastNotice) $.ui.log(notice);
  lastNotice = notice;
}

async function summarize($: EngineInterface, prompts: readonly string[]): Promise<string> {
  const model = await $.session.model();
  const parts: string[] = [];
  for (const prompt of prompts) {
    const result = await $.model.complete({ model, prompt, maxTokens: SUMMARY_TOKENS });
    if (!result.isAnswered)
      throw new Error(`The model wrote no summary (${result.reason}), so nothing was merged.`);
    parts.push(result.text);
  }
  return parts.join('\n\n');
}

async function swap($: EngineInterface, id: string, text: string): Promise<void> {
  isSwapping = true;
  const refusal = await $.session.load({ id }).then(({ skip }) => skip, messageOf);
  isSwapping = false;
  const lines = text.split('\n').filter((line) => line.trim());
  if (refusal !== undefined)
    lines.push(`Claude Code did not load it (${refusal}). Run: claude --resume ${id}`);
  for (const line of lines) $.ui.log(line);
}

async function answer($: EngineInterface, line: string): Promise<CommandRunResult> {
  try {
    let reply = await inOrder($, { event: 'command', line });
    while (reply.ask) {
      const { source, attempt, prompts } = reply.ask;
      const summary = { source, attempt, text: await summarize($, prompts) };
      reply = await inOrder($, { event: 'command', line, summary });
    }
    const { text, load } = reply;
    if (load === undefined) return { text, isTextDisplayOnly: true };
    // A conversation cannot be swapped while a command runs in it.
    $.clock.after(0, () => swap($, load, text));
    return { text: `Loading ${load}`, isTextDisplayOnly: true };
  } catch (error) {
    return { text: messageOf(error), isTextDisplayOnly: true, exitCode: 1 };
  }
}

export const register: Register = (on) => {
  on('session.start', async ($, e, next) => {
    // Claude Code's own /session is for remote sessions. Elsewhere the name is free.
    await $.command.register({
      name: 'session',
      description: 'Save, load, branch, switch, list and merge this conversation',
      argumentHint: 'save|load|branch|switch|list|merge',
    });
    return next(e);
  });

  on('command.run', { command: 'session' }, ($, e) => answer($, `session ${e.args}`));

  // /checkpoint is Claude Code's alias of /rewind, and cannot be registered.
  on('command.run', { command: 'rewind' }, ($, e, next) =>
    /^\s*(save|restore|list)\b/.test(e.args) ? answer($, `checkpoint ${e.args}`) : next(e),
  );

  on('turn.complete', ($, e, next) => {
    if (e.agentId === undefined) $.clock.after(0, () => keepUp($, 'turn'));
    return next(e);
  });

  on('session.compact', async ($, e, next) => {
    if (e.agentId === undefined && e.trigger !== 'precompute') await keepUp($, 'turn');
    return next(e);
  });

  on('session.end', async ($, e, next) => {
    if (!isSwapping) await call($, { event: 'exit' }, 'detached');
    return next(e);
  });
};
