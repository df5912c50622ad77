import { mapInSteps, type Steps } from '#domain';
import { arrayOf, membersOf } from '#json';
import { fieldsIn } from '../core/fields.js';
import type { Source } from '../core/source.js';
import { CallIds } from '../render/calls.js';
import {
  callsWithResults,
  isCall,
  type Call,
  type Piece,
  type Prompt,
  type Reply,
} from '../render/pieces.js';
import type { Repairs } from '../render/repairs.js';
import { textBlock, type ProviderRequest, type Written } from '../render/request.js';
import { toolsFor } from '../render/tools.js';
import { turnsOf } from '../render/turns.js';
import { AnthropicBlocks } from './blocks.js';
import { withAcceptedMarkers } from './cache-markers.js';
import { isAnthropic } from './codec.js';
import { draftsOf, isAnthropicTurn, type Draft, type Item } from './drafts.js';
import { isReasoning, verifiableReasoning, type Block } from './signed-reasoning.js';
import { staleBlocks } from './stale-blocks.js';
import { configMessageIn, SystemMessages, takesSystemRole } from './system-messages.js';
import { anthropicSystem } from './system-prompt.js';
import { ANTHROPIC_TOOLS } from './tools.js';

const OPENING = '(The conversation starts here.)';
const MAX_ID_LENGTH = 256;

class Writer {
  /** The text blocks of the system messages at the very start, which are moved to the system prompt. */
  readonly leadingBlocks: string[] = [];
  private readonly items: Item[] = [];
  private readonly ids = new CallIds((id) => /^[\w-]+$/.test(id), MAX_ID_LENGTH);
  private readonly idsGiven = new Map<Call, string>();
  private readonly blocks: AnthropicBlocks;
  private readonly system: SystemMessages;
  /** Set once a system message differs from what was stored, which may invalidate later reasoning signatures. */
  private hasChangedSystem = false;

  constructor(
    tools: readonly string[],
    private readonly stale: ReadonlySet<Piece>,
    private readonly repairs: Repairs,
  ) {
    this.blocks = new AnthropicBlocks(repairs);
    this.system = new SystemMessages(tools, this.blocks, repairs);
  }

  /** Adds a system message. If it opens the conversation, its text is moved to the system prompt. */
  systemMessage(prompt: Prompt, isOpening: boolean): void {
    const { source } = prompt;
    let content = this.system.contentOf(prompt);
    if (isOpening) {
      if (isAnthropic(source) && content.texts.length > 0) this.repairs.add('moved_system', source);
      for (const text of content.texts) this.leadingBlocks.push(text);
      content = { ...content, blocks: content.toolChanges, texts: [] };
    }
    if (!isAnthropic(source)) return;
    this.hasChangedSystem ||= !isOpening && !this.system.areStored(source, content.blocks);
    const text = (): string => this.system.withBlocks(source, content.blocks);
    if (content.blocks.length > 0 || configMessageIn(source) !== undefined)
      this.items.push({ role: 'system', source, content, text });
    else if (prompt.pieces.length === 0) this.repairs.add('dropped_empty', source);
  }

  prompt({ role, source, pieces }: Prompt): void {
    if (role === 'system') this.repairs.add('moved_system', source);
    if (pieces.length === 0) this.repairs.add('dropped_empty', source);
    for (const piece of pieces)
      for (const text of this.contentOf(piece, true))
        this.items.push({ role: 'user', block: { source, text }, mustJoin: false });
  }

  reply(reply: Reply): void {
    for (const call of reply.calls) this.idsGiven.set(call, this.ids.take(call.part.id));
    for (const source of reply.sources)
      if (source.view.parts.length === 0) this.repairs.add('dropped_empty', source);
    let caller: Source | undefined;
    for (const piece of reply.pieces) {
      const { source, part } = piece;
      const put = (block: Block): void =>
        void this.items.push({
          role: 'assistant',
          block: { ...block, source },
          mustJoin: !!caller,
        });
      const reasoning = part.type === 'reasoning' ? this.blocks.original(piece) : undefined;
      if (isCall(piece)) {
        put({ text: this.blocks.call(piece, this.idsGiven.get(piece) ?? '') });
        caller ??= source;
      } else if (reasoning === undefined) {
        for (const text of this.contentOf(piece, false)) put({ text });
      } else {
        // A reasoning block's signature is invalid if a system message has changed, or a tool result has moved behind the block.
        const isMoved = this.hasChangedSystem || (caller ?? source) !== source;
        put({ text: reasoning, hasItsPrefix: source.hasItsPrefix && !isMoved });
      }
    }
    for (const [call, result] of callsWithResults(reply)) {
      const text = this.blocks.result(call, result, this.idsGiven.get(call) ?? '');
      const source = result?.source ?? { ...call.source, format: '' };
      const changesPrefix =
        result && isAnthropicTurn(source) && !this.blocks.storedIn(source)[result.at];
      this.items.push({ role: 'user', block: { source, text }, mustJoin: true, changesPrefix });
    }
  }

  *messages(withSystemRole: boolean): Steps<Written[]> {
    const all = yield* draftsOf(this.items, withSystemRole, this.repairs);
    const verifiable = verifiableReasoning(all.filter(({ role }) => role !== 'system'));
    const isKept = (block: Draft['blocks'][number]): boolean => {
      if (!isReasoning(block) || verifiable.has(block)) return true;
      this.repairs.add('dropped_reasoning', block.source);
      return false;
    };
    const verified = yield* mapInSteps(all, (draft) => ({
      ...draft,
      blocks: draft.blocks.filter(isKept),
    }));
    const drafts = verified.filter(({ blocks }) => blocks.length > 0);
    const written = yield* mapInSteps(drafts, (draft) => ({
      entry: draft.source.entry,
      text: this.textOf(draft),
    }));
    const first = drafts.find(({ role }) => role !== 'system');
    if (first?.role !== 'assistant') return written;
    this.repairs.add('added_opening', first.source);
    const text = JSON.stringify({ role: 'user', content: OPENING });
    return [{ entry: first.source.entry, text }, ...written];
  }

  private contentOf(piece: Piece, takesMedia: boolean): string[] {
    const { part, source } = piece;
    const own = this.stale.has(piece) ? undefined : this.blocks.original(piece);
    if (part.type !== 'reasoning') return this.blocks.content(part, own, source, takesMedia);
    this.repairs.add('dropped_reasoning', source);
    return [];
  }

  private textOf({ role, source, blocks }: Draft): string {
    const texts = blocks.map(({ text }) => text);
    if (role === 'system') return texts.join();
    let content = arrayOf(texts);
    if (isAnthropicTurn(source)) {
      const members = membersOf(source.text);
      const stored = members.get('content') ?? '';
      const own = stored.startsWith('"')
        ? [textBlock(JSON.parse(stored) as string)]
        : this.blocks.storedIn(source);
      const isSame = arrayOf(own) === content;
      if (members.size > 2) this.repairs.add('dropped_fields', source);
      else if (isSame) return source.text;
      if (isSame) content = stored;
    }
    return `{"role":"${role}","content":${content}}`;
  }
}

/** Returns the tools that may give several results per call: every custom tool, if Anthropic's `wait` tool is listed. */
function toolsWithManyResults(tools: readonly string[]): Set<unknown> {
  const all = tools.map((tool) => fieldsIn(JSON.parse(tool)));
  const canWait = all.some(({ type }) => typeof type === 'string' && /^wait_\d{8}$/.test(type));
  return new Set(
    canWait ? all.filter((tool) => 'input_schema' in tool).map(({ name }) => name) : [],
  );
}

/** Builds an Anthropic request. Set `allowsSystemRole` to false if only `user` and `assistant` messages are accepted. */
export function* anthropicRequest(
  sources: readonly Source[],
  state: ReadonlyMap<string, string>,
  repairs: Repairs,
  allowsSystemRole = true,
): Steps<ProviderRequest> {
  const tools = toolsFor(ANTHROPIC_TOOLS, state.get('tools'), repairs);
  const longRunning = toolsWithManyResults(tools);
  const turns = yield* turnsOf(sources, repairs, ({ name }) => longRunning.has(name));
  const writer = new Writer(tools, staleBlocks(turns), repairs);
  let hasStarted = false;
  for (const turn of turns) {
    hasStarted ||= turn.role !== 'system';
    // After the conversation has started, a system message from a non-Anthropic format is sent as a user message.
    const staysSystem = turn.role === 'system' && (!hasStarted || isAnthropic(turn.source));
    if (turn.role === 'assistant') writer.reply(turn);
    else if (staysSystem) writer.systemMessage(turn, !hasStarted);
    else writer.prompt(turn);
    yield;
  }
  const system = anthropicSystem(state.get('system'), writer.leadingBlocks);
  const messages = yield* writer.messages(allowsSystemRole && takesSystemRole(state));
  return yield* withAcceptedMarkers({ system, tools, messages }, repairs);
}
