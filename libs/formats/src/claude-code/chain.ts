// Links exported lines into a single chain of parents, so that Claude Code resumes at the last one.

import { withMembers } from '#json';
import { fieldsIn, type Fields } from '../core/fields.js';
import { idIn } from '../core/lines.js';
import { withoutThinking, withoutUsage } from './lines.js';

interface LinePlace {
  /** True if Claude Code wrote the line on this path, so that it already has the right session id and folder. */
  readonly isOwn: boolean;
  /** True if a merge copied the line from another branch. */
  readonly isMerged: boolean;
  /** True if the line was written here since the last compaction, so its `usage` and signed thinking are valid. */
  readonly hasOriginalContext: boolean;
  /** True if the line is in a part of the log that a summary has replaced. */
  readonly isCompacted: boolean;
  readonly time: string | undefined;
}

/** The metadata lines that are kept after a compaction. Other types repeat content that was summarised. */
const KEPT_AFTER_COMPACTION = new Set<unknown>(['custom-title', 'ai-title', 'tag']);

/**
 * Three kinds of line are left out of the chain: progress is not part of the conversation, a compaction boundary
 * would hide everything before it, and a fork reference would point to another file.
 */
const isLinkable = ({ type, subtype }: Fields): boolean =>
  type !== 'progress' && type !== 'fork-context-ref' && subtype !== 'compact_boundary';

/**
 * Attachment types that describe Claude Code's setup, such as its system prompt, tools and mode. They are dropped
 * from merged lines, because the source branch's setup would override the target's.
 */
const SETUP =
  /^(?:prompt_snapshot|environment|model|date|session_context|remote_session_change|skill_listing|total_tokens_reminder|\w+_delta|(?:plan|auto)_mode\w*)$/;

function survivesMerge({ type, attachment }: Fields): boolean {
  if (type === 'attachment') return !SETUP.test(String(fieldsIn(attachment).type));
  return type === 'user' || type === 'assistant';
}

export class ClaudeCodeChain {
  /** The ids of Claude Code's own lines before the last merged one. */
  private readonly beforeMerge = new Set<unknown>();
  /** True once Claude Code has continued without loading a merge, so that later lines had a different context. */
  private hasMissedMerge = false;

  constructor(
    private last: string | null | undefined,
    /** The session's fields, as JSON text, to set on each line that Claude Code did not write on this path. */
    private readonly shared: Readonly<Record<string, string>>,
    /** The ids of Claude Code's own lines since the last merged one. Initially, those already in the file. */
    private readonly sinceMerge: string[],
  ) {}

  /** Advances the chain's end to a line that is already in the file, if that line is a child of the end. */
  follow(line: string): void {
    const fields = JSON.parse(line) as Fields;
    if (fields.parentUuid === this.last && isLinkable(fields))
      this.last = idIn(fields.uuid) ?? this.last;
  }

  /** Returns the line with its new parent and a line feed, or '' if it is left out of the export. */
  link(
    line: string,
    { isOwn, isMerged, hasOriginalContext, isCompacted, time }: LinePlace,
  ): string {
    const fields = JSON.parse(line) as Fields;
    if (!isLinkable(fields) || (isMerged && !survivesMerge(fields))) return '';
    const [parent, id] = [this.last, idIn(fields.uuid)];
    if (id === undefined && fields.type !== 'user' && fields.type !== 'assistant')
      return !isCompacted || KEPT_AFTER_COMPACTION.has(fields.type) ? `${line}\n` : '';
    if (isMerged) for (const own of this.sinceMerge.splice(0)) this.beforeMerge.add(own);
    else if (isOwn && id !== undefined) this.sinceMerge.push(id);
    this.hasMissedMerge ||= isOwn && this.beforeMerge.has(fields.parentUuid);
    const isContextIntact = hasOriginalContext && !this.hasMissedMerge;
    const text = isContextIntact ? line : withoutThinking(withoutUsage(line), fields);
    if (text === undefined) return '';
    this.last = id;
    return `${withMembers(text, {
      ...((!isOwn || fields.isSidechain === true) && this.shared),
      ...(time !== undefined && { timestamp: JSON.stringify(time) }),
      parentUuid: parent === undefined ? undefined : JSON.stringify(parent),
    })}\n`;
  }

  /** Returns a `last-prompt` line for the chain's end, as Claude Code resumes where the last such line points. */
  leaf(): string {
    if (typeof this.last !== 'string') return '';
    const line = JSON.stringify({ type: 'last-prompt', leafUuid: this.last });
    return `${withMembers(line, { sessionId: this.shared.sessionId })}\n`;
  }
}
