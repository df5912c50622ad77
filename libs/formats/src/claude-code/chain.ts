// The rest of a Claude Code log, as one chain that Claude Code resumes at the end of.

import { withMembers } from '#json';
import { fieldsIn, type Fields } from '../core/fields.js';
import { idIn } from '../core/lines.js';
import { withoutThinking, withoutUsage } from './lines.js';

interface LinePlace {
  /** Claude Code wrote it on this path, and so it names its own session and folder. */
  readonly isOwn: boolean;
  /** A merge has brought it. */
  readonly isMerged: boolean;
  /** It was written here, and the context has not been cut since. Only then do its `usage` and signed thinking hold. */
  readonly hasItsContext: boolean;
  /** A summary stands for the part of the log that it is in. */
  readonly isCompacted: boolean;
  readonly time: string | undefined;
}

/** The bookkeeping that outlives a compaction. Other kinds hold copies of what was summarised. */
const NAMES = new Set<unknown>(['custom-title', 'ai-title', 'tag']);

/**
 * Three kinds of line stay out of the chain. Progress is not part of the conversation, a compaction's
 * boundary would hide everything before it, and a fork's reference would point to another file.
 */
const isLinkable = ({ type, subtype }: Fields): boolean =>
  type !== 'progress' && type !== 'fork-context-ref' && subtype !== 'compact_boundary';

/**
 * Attachments that say how Claude Code was set up, such as its system prompt, tools and mode. Those of
 * a merge's source would override the target's.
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
  /** Claude Code went on without loading a merge, so what it wrote from then on had another context. */
  private hasMissedMerge = false;

  constructor(
    private last: string | null | undefined,
    /** The fields of a line that Claude Code did not write here, as JSON text. */
    private readonly shared: Readonly<Record<string, string>>,
    /** The ids of its own lines since then. At first, those that are in the file already. */
    private readonly sinceMerge: string[],
  ) {}

  /** For a line that is in the file already: the chain goes on from it, if it hangs under the end. */
  follow(line: string): void {
    const fields = JSON.parse(line) as Fields;
    if (fields.parentUuid === this.last && isLinkable(fields))
      this.last = idIn(fields.uuid) ?? this.last;
  }

  /** With its line feed, or empty if it has no place in the chain. */
  link(line: string, { isOwn, isMerged, hasItsContext, isCompacted, time }: LinePlace): string {
    const fields = JSON.parse(line) as Fields;
    if (!isLinkable(fields) || (isMerged && !survivesMerge(fields))) return '';
    const [parent, id] = [this.last, idIn(fields.uuid)];
    if (id === undefined && fields.type !== 'user' && fields.type !== 'assistant')
      return !isCompacted || NAMES.has(fields.type) ? `${line}\n` : '';
    if (isMerged) for (const own of this.sinceMerge.splice(0)) this.beforeMerge.add(own);
    else if (isOwn && id !== undefined) this.sinceMerge.push(id);
    this.hasMissedMerge ||= isOwn && this.beforeMerge.has(fields.parentUuid);
    const holds = hasItsContext && !this.hasMissedMerge;
    const text = holds ? line : withoutThinking(withoutUsage(line), fields);
    if (text === undefined) return '';
    this.last = id;
    return `${withMembers(text, {
      ...((!isOwn || fields.isSidechain === true) && this.shared),
      ...(time !== undefined && { timestamp: JSON.stringify(time) }),
      parentUuid: parent === undefined ? undefined : JSON.stringify(parent),
    })}\n`;
  }

  /** Claude Code resumes at the leaf that the last such line names, which may be from before a merge. */
  leaf(): string {
    if (typeof this.last !== 'string') return '';
    const line = JSON.stringify({ type: 'last-prompt', leafUuid: this.last });
    return `${withMembers(line, { sessionId: this.shared.sessionId })}\n`;
  }
}
