// Rules for Anthropic's mid-conversation system messages: which models accept them, and what they may contain.

import { arrayOf, membersOf, withMembers } from '#json';
import { fieldsIn, stringIn } from '../core/fields.js';
import type { Source } from '../core/source.js';
import { membersIn } from '../json/lenient.js';
import type { Prompt } from '../render/pieces.js';
import type { Repairs } from '../render/repairs.js';
import { withOnly } from '../render/request.js';
import { toolsFor } from '../render/tools.js';
import type { AnthropicBlocks } from './blocks.js';
import { isAnthropic } from './codec.js';
import { ANTHROPIC_TOOLS, isToolChange, nameOfTool, toolChangeIn } from './tools.js';

/** The models that refuse the `system` role in `messages`: those before Opus 4.8, and Sonnet 5. */
const WITHOUT_SYSTEM_ROLE = /claude-(3|(opus|sonnet|haiku)-4(?![-.][89]\b)|sonnet-5(?![-.]\d\b))/;
const FIELDS = ['role', 'content', 'output_config', 'clear_at'];

export const takesSystemRole = (state: ReadonlyMap<string, string>): boolean =>
  !WITHOUT_SYSTEM_ROLE.test(stringIn(JSON.parse(state.get('model') ?? 'null')) ?? '');

/** Whether a system message applies only until the next user message. */
export const isForOneTurn = (source: Source): boolean =>
  isAnthropic(source) && fieldsIn(JSON.parse(source.text)).clear_at === 'next_user_message';

/** Returns an empty system message with this message's `output_config`, if set. Anthropic allows that at any position. */
export function configMessageIn({ text }: Source): string | undefined {
  const config = membersOf(text).get('output_config');
  const isSet = [...membersIn(config).values()].some((value) => value !== 'null');
  return isSet ? `{"role":"system","content":[],"output_config":${config}}` : undefined;
}

/** The blocks of one system message that Anthropic accepts, as JSON text, both in one list and split by kind. */
export interface SystemContent {
  readonly blocks: readonly string[];
  readonly texts: readonly string[];
  readonly toolChanges: readonly string[];
}

export class SystemMessages {
  private readonly knownTools: Set<string | undefined>;

  constructor(
    tools: readonly string[],
    private readonly blocks: AnthropicBlocks,
    private readonly repairs: Repairs,
  ) {
    this.knownTools = new Set(tools.map(nameOfTool));
  }

  /** Converts a system message. Call it in conversation order, as a message may define a tool for later ones. */
  contentOf({ source, pieces }: Prompt): SystemContent {
    const content = { blocks: [] as string[], texts: [] as string[], toolChanges: [] as string[] };
    for (const piece of pieces) {
      const own = this.blocks.original(piece);
      const isChange = own !== undefined && isToolChange(piece);
      const isText = own !== undefined && membersOf(own).get('type') === '"text"';
      const accepted = isChange
        ? this.acceptedChange(own, source)
        : this.blocks.content(piece.part, isText ? own : undefined, source, false);
      content.blocks.push(...accepted);
      content[isChange ? 'toolChanges' : 'texts'].push(...accepted);
    }
    return content;
  }

  /** Returns the stored message with `blocks` as its content, or its original text if nothing changes. */
  withBlocks(source: Source, blocks: readonly string[]): string {
    const known = withOnly(source.text, FIELDS);
    if (known !== source.text) this.repairs.add('dropped_fields', source);
    return this.areStored(source, blocks)
      ? known
      : withMembers(known, { content: arrayOf(blocks) });
  }

  /** Whether `blocks` are the same as the message's stored content. */
  areStored(source: Source, blocks: readonly string[]): boolean {
    const stored = membersOf(source.text).get('content');
    if (stored?.startsWith('"')) return blocks.length === 1;
    return stored !== 'null' && blocks.join() === this.blocks.storedIn(source).join();
  }

  /** Checks a block that adds or removes a tool. Returns [] if the request does not define that tool, as Anthropic would fail. */
  private acceptedChange(block: string, source: Source): string[] {
    const { name, definition } = toolChangeIn(block);
    const [accepted] = definition ? toolsFor(ANTHROPIC_TOOLS, `[${definition}]`, this.repairs) : [];
    if (accepted !== undefined) {
      this.knownTools.add(nameOfTool(accepted));
      const tool = withMembers(membersOf(block).get('tool') ?? '{}', { definition: accepted });
      return [withMembers(block, { tool })];
    }
    if (definition === undefined && (name === undefined || this.knownTools.has(name)))
      return [block];
    this.repairs.add('dropped_block', source);
    return [];
  }
}
