// The rest of a Claude Code log, as one chain that Claude Code resumes at the end of.

import { withMembers } from '#json';
import type { Fields } from '../core/fields.js';
import { idIn } from '../core/lines.js';
import { withoutUsage } from './lines.js';

interface LinePlace {
  /** Claude Code wrote it on this path, and so it names its own session and folder. */
  readonly isOwn: boolean;
  /** The context has not been cut since it was written, so its `usage` still tells the size. */
  readonly hasItsUsage: boolean;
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

export class ClaudeCodeChain {
  constructor(
    private last: string | null | undefined,
    /** The fields of a line that Claude Code did not write here, as JSON text. */
    private readonly shared: Readonly<Record<string, string>>,
  ) {}

  /** For a line that is in the file already: the chain goes on from it, if it hangs under the end. */
  follow(line: string): void {
    const fields = JSON.parse(line) as Fields;
    if (fields.parentUuid === this.last && isLinkable(fields))
      this.last = idIn(fields.uuid) ?? this.last;
  }

  /** With its line feed, or empty if it has no place in the chain. */
  link(line: string, { isOwn, hasItsUsage, isCompacted, time }: LinePlace): string {
    const fields = JSON.parse(line) as Fields;
    if (!isLinkable(fields)) return '';
    const [parent, id] = [this.last, idIn(fields.uuid)];
    if (id === undefined && fields.type !== 'user' && fields.type !== 'assistant')
      return !isCompacted || NAMES.has(fields.type) ? `${line}\n` : '';
    this.last = id;
    return `${withMembers(hasItsUsage ? line : withoutUsage(line), {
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
