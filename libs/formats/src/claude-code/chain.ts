// Sets the `parentUuid` of each line of an exported Claude Code transcript, so that the lines form one chain to resume from.

import { withMembers } from '#json';
import { fieldsIn, type Fields } from '../core/fields.js';
import { idIn } from '../core/lines.js';
import { withoutThinking, withoutUsage } from './lines.js';

interface LinePlace {
  /** True if the line was imported from Claude Code, not merged, so it already has the right session id and folder. */
  readonly isOwn: boolean;
  /** True if a merge copied the line from another branch. */
  readonly isMerged: boolean;
  /** True if the line was imported (not merged) since the last compaction, so its `usage` and signed thinking are valid. */
  readonly hasOriginalContext: boolean;
  /** True if the line is in the part of the conversation that a compaction summary has replaced. */
  readonly isCompacted: boolean;
  readonly time: string | undefined;
}

/** The types of metadata line that are exported even from the compacted part of a conversation: titles and tags. */
const KEPT_AFTER_COMPACTION = new Set<unknown>(['custom-title', 'ai-title', 'tag']);

/**
 * Whether a transcript line belongs in the exported chain of parents. Progress lines are not part of the conversation, a
 * compaction boundary would hide everything before it, and a fork reference would point to another file.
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
  /** The ids of the lines imported from Claude Code that come before the most recently merged line. */
  private readonly beforeMerge = new Set<unknown>();
  /** Set once a line's parent is from before a merge, which shows that Claude Code went on without the merged messages. */
  private hasMissedMerge = false;

  constructor(
    private last: string | null | undefined,
    /** Fields such as `sessionId` and `cwd`, as JSON text, to set on merged, converted and sub-agent lines. */
    private readonly shared: Readonly<Record<string, string>>,
    /** The ids of the lines imported from Claude Code since the last merged line. Starts with the lines already exported. */
    private readonly sinceMerge: string[],
  ) {}

  /** Takes note of a line that was exported unchanged: if its parent is the chain's last line, it becomes the last line. */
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

  /** Returns a `last-prompt` metadata line, which tells Claude Code to resume from the last line of the chain. */
  leaf(): string {
    if (typeof this.last !== 'string') return '';
    const line = JSON.stringify({ type: 'last-prompt', leafUuid: this.last });
    return `${withMembers(line, { sessionId: this.shared.sessionId })}\n`;
  }
}
