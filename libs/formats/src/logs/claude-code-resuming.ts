// Whether Claude Code finds a conversation in a file.

import { withMembers } from '#json';
import { recordsIn } from '../json-lines.js';
import { claudeCode } from './claude-code.js';

const linesOf = (file: AsyncIterable<Buffer>): ReturnType<typeof recordsIn> =>
  recordsIn(file, (record) => claudeCode.log?.owns(record) ?? false);

/** Claude Code resumes only a main conversation. */
export async function conversationIn(
  file: AsyncIterable<Buffer>,
): Promise<'main' | 'sub-agent' | undefined> {
  let found: 'sub-agent' | undefined;
  for await (const { value } of linesOf(file)) {
    if (value.type !== 'user' && value.type !== 'assistant') continue;
    if (value.isSidechain !== true) return 'main';
    found = 'sub-agent';
  }
  return found;
}

export async function* asMainConversation(file: AsyncIterable<Buffer>): AsyncGenerator<string> {
  for await (const { text, value } of linesOf(file))
    yield `${value.isSidechain === true ? withMembers(text, { isSidechain: 'false' }) : text}\n`;
}
