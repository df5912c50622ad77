// Gathers blocks into Anthropic's messages, and puts each system message where Anthropic takes it.

import { arrayOf, membersOf } from '#json';
import type { Source } from '../../core/source.js';
import { directiveIn, isForOneTurn, type SystemContent } from './anthropic-system.js';
import type { Repairs } from '../repairs.js';
import { isReasoning, type Block } from './signed-reasoning.js';

export interface Placed extends Block {
  readonly source: Source;
}

export interface SpokenBlock {
  readonly role: 'user' | 'assistant';
  readonly block: Placed;
  /** It has to be in the same message as the block before it. */
  readonly mustJoin: boolean;
  /** This block is not sent as it was stored, so the signatures of later reasoning no longer match. */
  readonly changesPrefix?: boolean;
}

export interface SystemMessage {
  readonly role: 'system';
  readonly source: Source;
  readonly content: SystemContent;
  /** The whole message, for a place where it is allowed. */
  text(): string;
}

export type Item = SpokenBlock | SystemMessage;

/** A message in the making. `source` is the stored one that it began as. */
export interface Draft {
  readonly role: Item['role'];
  readonly source: Source;
  /** A system message has a single block, which holds the JSON of the whole message. */
  readonly blocks: Placed[];
}

export const isOwn = ({ format, view }: Source): boolean =>
  format === 'anthropic' && view.role !== 'system';

/** Reasoning does not count, since a message that has nothing else is left out. */
const isSpoken = (item: Item): item is SpokenBlock =>
  item.role !== 'system' && !isReasoning(item.block);

/** A system message with content follows a user's turn or a server tool's result, and comes before a reply or ends the list. */
function allowsSystem(previous: SpokenBlock | undefined, next: SpokenBlock | undefined): boolean {
  if (!previous || next?.role === 'user') return false;
  const type = membersOf(previous.block.text).get('type') ?? '';
  return previous.role === 'user' || type.endsWith('_tool_result"');
}

class Drafts {
  readonly all: Draft[] = [];
  private previous: SpokenBlock | undefined;
  private hasOtherPrefix = false;
  /** Tool changes that stood where they are not allowed. They go to the next place where they are. */
  private postponed: Placed[] = [];

  constructor(
    private readonly takesSystemRole: boolean,
    private readonly repairs: Repairs,
  ) {}

  /** Neighbours of one role are joined, unless both are Anthropic's own and may stay apart. */
  addBlock(item: SpokenBlock): void {
    const { role, block, mustJoin } = item;
    const { source } = block;
    this.hasOtherPrefix ||= item.changesPrefix === true;
    let draft = this.all.at(-1);
    const latest = draft?.blocks.at(-1)?.source;
    const areOwn = latest && latest !== source && isOwn(source) && isOwn(latest);
    if (draft?.role !== role || (areOwn && !mustJoin)) {
      this.all.push((draft = { role, source, blocks: [] }));
    } else if (areOwn) {
      this.repairs.add('joined_messages', source);
    }
    const isStale = this.hasOtherPrefix && isReasoning(block);
    draft.blocks.push(isStale ? { ...block, hasItsPrefix: false } : block);
    if (isSpoken(item)) this.previous = item;
  }

  /** Takes neighbouring system messages, which Anthropic judges together. */
  addSystem(
    run: readonly SystemMessage[],
    next: SpokenBlock | undefined,
    isLastTurn: boolean,
  ): void {
    const isAllowed = this.takesSystemRole && allowsSystem(this.previous, next);
    for (const message of run) {
      const isDirective = this.takesSystemRole && message.content.blocks.length === 0;
      if (isAllowed || isDirective) this.addWhole(message.source, message.text());
      else this.move(message, isLastTurn);
    }
  }

  addPostponed(): void {
    if (this.previous?.role !== 'user' || !this.takesSystemRole) return;
    const [first] = this.postponed;
    const content = arrayOf(this.postponed.map(({ text }) => text));
    if (first) this.addWhole(first.source, `{"role":"system","content":${content}}`);
    this.postponed = [];
  }

  finish(): Draft[] {
    this.addPostponed();
    for (const { source } of this.postponed) this.repairs.add('dropped_block', source);
    return this.all;
  }

  private addWhole(source: Source, text: string): void {
    this.all.push({ role: 'system', source, blocks: [{ source, text }] });
  }

  private move({ source, content }: SystemMessage, isLastTurn: boolean): void {
    const directive = directiveIn(source);
    this.hasOtherPrefix ||= this.previous !== undefined;
    if (content.blocks.length > 0) this.repairs.add('moved_system', source);
    if (directive && this.takesSystemRole) this.addWhole(source, directive);
    else if (directive) this.repairs.add('dropped_fields', source);
    for (const text of content.toolChanges) this.postponed.push({ source, text });
    const isCleared = !isLastTurn && isForOneTurn(source);
    if (isCleared) this.repairs.add('dropped_block', source);
    for (const text of isCleared ? [] : content.texts)
      this.addBlock({ role: 'user', block: { source, text }, mustJoin: false });
  }
}

export function draftsOf(
  items: readonly Item[],
  takesSystemRole: boolean,
  repairs: Repairs,
): Draft[] {
  const drafts = new Drafts(takesSystemRole, repairs);
  const spoken = items.filter(isSpoken);
  const lastOfUser = items.findLastIndex(({ role }) => role === 'user');
  let run: SystemMessage[] = [];
  let spokenSoFar = 0;
  for (const [at, item] of items.entries()) {
    const next = spoken[spokenSoFar];
    if (item.role === 'system') {
      run.push(item);
      if (items[at + 1]?.role === 'system') continue;
      drafts.addSystem(run, next, at > lastOfUser);
      run = [];
      continue;
    }
    if (next?.role === 'assistant') drafts.addPostponed();
    drafts.addBlock(item);
    if (item === next) spokenSoFar++;
  }
  return drafts.finish();
}
