// Prepares an exported file so that Claude Code can resume it.

import { randomUUID } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { extname, resolve } from 'node:path';
import { withMembers } from '#json';
import type { Resuming } from '../core/log.js';
import { recordsIn } from '../json/json-lines.js';
import { rewriteFile } from '../shared/rewrite-file.js';
import { isClaudeCodeLine } from './lines.js';

const linesOf = (file: string): ReturnType<typeof recordsIn> =>
  recordsIn(createReadStream(file), isClaudeCodeLine);

/** Returns which kind of conversation the file has, if any. Claude Code resumes only a main conversation. */
export async function conversationIn(file: string): Promise<'main' | 'sub-agent' | undefined> {
  let found: 'sub-agent' | undefined;
  for await (const { value } of linesOf(file)) {
    if (value.type !== 'user' && value.type !== 'assistant') continue;
    if (value.isSidechain !== true) return 'main';
    found = 'sub-agent';
  }
  return found;
}

async function* asMainConversation(file: string): AsyncGenerator<string> {
  for await (const { text, value } of linesOf(file))
    yield `${value.isSidechain === true ? withMembers(text, { isSidechain: 'false' }) : text}\n`;
}

export const resuming: Resuming = {
  // Claude Code names its logs by UUID. A new UUID avoids overwriting the original log.
  fileName: () => `${randomUUID()}.jsonl`,

  async prepare(file, mayChange) {
    if (extname(file) !== '.jsonl')
      return { note: 'Claude Code resumes only a file whose name ends in .jsonl.' };
    const conversation = await conversationIn(file);
    if (!conversation) return { note: 'It has no messages, so Claude Code cannot resume it.' };
    // Without `--fork-session`, Claude Code appends to the file in this folder that is named after the lines'
    // `sessionId`, which may be the original log.
    const command = ['claude', '--resume', resolve(file), '--fork-session'];
    if (conversation === 'main') return { command };
    if (!mayChange)
      return { note: "It is a sub-agent's log. To resume it in Claude Code, give --out a folder." };
    await rewriteFile(file, asMainConversation(file));
    return {
      command,
      note: "Claude Code does not resume a sub-agent's log, so its lines have isSidechain set to false.",
    };
  },
};
