// Lines for a tool's log that the tool did not write there itself: a merge's, a compaction's, another format's.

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

function asClaudeCode(sources: readonly Source[]): string[] {
  const { system, messages } = renderFor('anthropic', sources, '{}', new Repairs());
  // Claude Code has a system prompt of its own, so the conversation's becomes its first message.
  const orders = system === undefined ? [] : [`{"role":"user","content":${system}}`];
  return [...orders, ...messages.map(({ text }) => text)].map((message) => {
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
export function convertedLines(format: string, sources: readonly Source[]): string[] {
  if (format === 'claude-code') return asClaudeCode(sources);
  return sources.map(({ entry, format: other, view: { role, parts } }) => {
    if (role !== 'tool' && parts.every(({ type }) => type === 'text'))
      return codecOf(format).textMessage(role === 'assistant' ? role : 'user', textOf(parts));
    throw new Problem(
      'invalid_request',
      `${entry} is ${other} and holds more than text, so it cannot become ${format}. Export as claude-code, anthropic or openai-chat, or with "as" set to "messages".`,
    );
  });
}

/** Hangs each line under the one before it. */
export class LineChain {
  constructor(
    private readonly format: string,
    private last: string | null | undefined,
    /** Fields that every line is given, as JSON text. */
    private readonly shared: Readonly<Record<string, string>>,
  ) {}

  /** A tool may take the newest leaf for the end, so a line that has been moved gets a new `time`. */
  link(line: string, time?: string): string {
    const { log } = codecOf(this.format);
    if (log?.parentField === undefined) return line;
    const parent = this.last;
    this.last = log.read(JSON.parse(line) as Record<string, unknown>, undefined).facts.id;
    return withMembers(line, {
      ...this.shared,
      ...(time !== undefined && { timestamp: JSON.stringify(time) }),
      [log.parentField]: parent === undefined ? undefined : JSON.stringify(parent),
    });
  }
}
