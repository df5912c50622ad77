// Lines for a tool's log that the tool did not write there itself: a merge's, a compaction's, another format's.

import { randomBytes } from 'node:crypto';
import { Problem } from '#domain';
import { arrayOf, compact, membersOf, withMembers } from '#json';
import { codecOf } from '../codecs.js';
import { renderFor } from '../providers/render.js';
import { Repairs } from '../providers/repairs.js';
import { textBlock } from '../providers/request.js';
import type { Source } from '../providers/turns.js';
import { textOf } from '../view.js';
import { claudeCodeLine } from './claude-code.js';

/** A message that was sent with line breaks in its JSON would not be one line. */
export const onOneLine = (json: string): string => (json.includes('\n') ? compact(json) : json);

function asClaudeCode(sources: readonly Source[], isFirst: boolean): string[] {
  const repairs = new Repairs();
  const { system, messages } = renderFor('anthropic', sources, '{}', repairs);
  // Claude Code has a system prompt of its own, so the conversation's becomes its first message.
  const orders = system === undefined ? [] : [`{"role":"user","content":${system}}`];
  // A request that starts with a reply is given a prompt, which has no place further into a log.
  const hasOpening = repairs.list().some(({ kind }) => kind === 'added_opening');
  const turns = hasOpening && !isFirst ? messages.slice(1) : messages;
  return [...orders, ...turns.map(({ text }) => text)].map((message) => {
    const members = membersOf(message);
    const role = JSON.parse(members.get('role') ?? '') as string;
    const content = onOneLine(members.get('content') ?? '');
    const needsBlocks = role === 'assistant' && content.startsWith('"');
    return claudeCodeLine(
      role,
      needsBlocks ? arrayOf([textBlock(JSON.parse(content) as string)]) : content,
    );
  });
}

/** Messages of other formats as lines of this one. Only Claude Code's are made from more than text. */
export function convertedLines(
  format: string,
  sources: readonly Source[],
  isFirst: boolean,
): string[] {
  if (format === 'claude-code') return asClaudeCode(sources, isFirst);
  return sources.map(({ entry, format: other, view: { role, parts } }) => {
    if (role !== 'tool' && parts.every(({ type }) => type === 'text'))
      return codecOf(format).textMessage(role === 'assistant' ? role : 'user', textOf(parts));
    throw new Problem(
      'invalid_request',
      `${entry} is ${other} and holds more than text, so it cannot become ${format}. Export as claude-code, anthropic or openai-chat, or with "as" set to "messages".`,
    );
  });
}

/** Hangs each line under the one before it. Claude Code's have a chain of their own. */
export class LineChain {
  constructor(
    private readonly format: string,
    private last: string | null | undefined,
    /** The ids of the lines that are in the file already. */
    private readonly taken: Set<string>,
  ) {}

  link(line: string, time?: string): string {
    const { log } = codecOf(this.format);
    if (log?.parentField === undefined) return line;
    const parent = this.last;
    const { id } = log.read(JSON.parse(line) as Record<string, unknown>, undefined).facts;
    // A second line with one id would make its parents a loop.
    const isTaken = id !== undefined && this.taken.has(id);
    this.last = isTaken ? randomBytes(4).toString('hex') : id;
    if (this.last !== undefined) this.taken.add(this.last);
    return withMembers(line, {
      ...(isTaken && { id: JSON.stringify(this.last) }),
      ...(time !== undefined && { timestamp: JSON.stringify(time) }),
      [log.parentField]: parent === undefined ? undefined : JSON.stringify(parent),
    });
  }
}
