// Groups blocks into Anthropic messages, and moves each system message to a position that Anthropic allows.

import type { Steps } from '#domain';
import { arrayOf, membersOf } from '#json';
import type { Source } from '../core/source.js';
import type { Repairs } from '../render/repairs.js';
import { isAnthropic } from './codec.js';
import { isReasoning, type Block } from './signed-reasoning.js';
import { configMessageIn, isForOneTurn, type SystemContent } from './system-messages.js';

export interface SourcedBlock extends Block {
  readonly source: Source;
}

export interface ContentItem {
  readonly role: 'user' | 'assistant';
  readonly block: SourcedBlock;
  /** True if the block must be in the same message as the block before it. */
  readonly mustJoin: boolean;
  /** True if the block differs from what was stored, which invalidates the signatures of later reasoning. */
  readonly changesPrefix?: boolean;
}

export interface SystemMessage {
  readonly role: 'system';
  readonly source: Source;
  readonly content: SystemContent;
  /** Returns the whole system message as JSON text. Used where Anthropic allows a system message. */
  text(): string;
}

export type Item = ContentItem | SystemMessage;

/** A message under construction. `source` is the stored message that its first block came from. */
export interface Draft {
  readonly role: Item['role'];
  readonly source: Source;
  /** The content blocks. For a system message there is one element, whose `text` is the JSON of the whole message. */
  readonly blocks: SourcedBlock[];
}

export const isAnthropicTurn = (source: Source): boolean =>
  isAnthropic(source) && source.view.role !== 'system';

/** Whether the item is a user or assistant block other than reasoning. (A message with only reasoning is dropped.) */
const isContent = (item: Item): item is ContentItem =>
  item.role !== 'system' && !isReasoning(item.block);

/** Whether a system message may go here: after a user turn or a server tool's result, and not before a user turn. */
function allowsSystem(previous: ContentItem | undefined, next: ContentItem | undefined): boolean {
  if (!previous || next?.role === 'user') return false;
  const type = membersOf(previous.block.text).get('type') ?? '';
  return previous.role === 'user' || type.endsWith('_tool_result"');
}

class Drafts {
  readonly all: Draft[] = [];
  private previous: ContentItem | undefined;
  private hasChangedPrefix = false;
  /** Blocks that add or remove tools, held back until the next position where Anthropic allows a system message. */
  private postponed: SourcedBlock[] = [];

  constructor(
    private readonly takesSystemRole: boolean,
    private readonly repairs: Repairs,
  ) {}

  /** Adds a block, joining it to the last message if the roles match, unless they were separate Anthropic messages. */
  addBlock(item: ContentItem): void {
    const { role, block, mustJoin } = item;
    const { source } = block;
    this.hasChangedPrefix ||= item.changesPrefix === true;
    let draft = this.all.at(-1);
    const latest = draft?.blocks.at(-1)?.source;
    const areAnthropic =
      latest && latest !== source && isAnthropicTurn(source) && isAnthropicTurn(latest);
    if (draft?.role !== role || (areAnthropic && !mustJoin)) {
      this.all.push((draft = { role, source, blocks: [] }));
    } else if (areAnthropic) {
      this.repairs.add('joined_messages', source);
    }
    const isStale = this.hasChangedPrefix && isReasoning(block);
    draft.blocks.push(isStale ? { ...block, hasItsPrefix: false } : block);
    if (isContent(item)) this.previous = item;
  }

  /** Adds a run of consecutive system messages, whose position Anthropic checks as a whole. */
  addSystem(
    run: readonly SystemMessage[],
    next: ContentItem | undefined,
    isLastTurn: boolean,
  ): void {
    const isAllowed = this.takesSystemRole && allowsSystem(this.previous, next);
    for (const message of run) {
      const isConfigMessage = this.takesSystemRole && message.content.blocks.length === 0;
      if (isAllowed || isConfigMessage) this.addWhole(message.source, message.text());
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
    const configMessage = configMessageIn(source);
    this.hasChangedPrefix ||= this.previous !== undefined;
    if (content.blocks.length > 0) this.repairs.add('moved_system', source);
    if (configMessage && this.takesSystemRole) this.addWhole(source, configMessage);
    else if (configMessage) this.repairs.add('dropped_fields', source);
    for (const text of content.toolChanges) this.postponed.push({ source, text });
    const isCleared = !isLastTurn && isForOneTurn(source);
    if (isCleared) this.repairs.add('dropped_block', source);
    for (const text of isCleared ? [] : content.texts)
      this.addBlock({ role: 'user', block: { source, text }, mustJoin: false });
  }
}

export function* draftsOf(
  items: readonly Item[],
  takesSystemRole: boolean,
  repairs: Repairs,
): Steps<Draft[]> {
  const drafts = new Drafts(takesSystemRole, repairs);
  const contentItems = items.filter(isContent);
  const lastOfUser = items.findLastIndex(({ role }) => role === 'user');
  let run: SystemMessage[] = [];
  let contentSoFar = 0;
  for (const [at, item] of items.entries()) {
    const next = contentItems[contentSoFar];
    if (item.role === 'system') {
      run.push(item);
      if (items[at + 1]?.role === 'system') continue;
      drafts.addSystem(run, next, at > lastOfUser);
      run = [];
      continue;
    }
    if (next?.role === 'assistant') drafts.addPostponed();
    drafts.addBlock(item);
    if (item === next) contentSoFar++;
    yield;
  }
  return drafts.finish();
}
