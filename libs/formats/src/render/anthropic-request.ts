import { arrayOf, membersOf } from '#json';
import type { Source } from '../core/source.js';
import { AnthropicBlocks } from './anthropic-blocks.js';
import { withAcceptedMarkers } from './cache-markers.js';
import { CallIds } from './calls.js';
import type { Repairs } from './repairs.js';
import { textBlock, type ProviderRequest, type Written } from './request.js';
import { isReasoning, verifiableReasoning, type Block } from './signed-reasoning.js';
import { staleBlocks } from './stale-blocks.js';
import { anthropicSystem } from './system.js';
import { toolsFor } from './tools.js';
import { byResult, isCall, type Piece, type Prompt, type Reply, type Turn } from './turns.js';

const OPENING = '(The conversation starts here.)';
const LONGEST_ID = 256;

interface Placed extends Block {
  readonly source: Source;
}

/** A message in the making. `source` is the stored one that it began as. */
interface Draft {
  readonly role: 'user' | 'assistant';
  readonly source: Source;
  readonly blocks: Placed[];
}

const isOwn = ({ format, view }: Source): boolean =>
  format === 'anthropic' && view.role !== 'system';

class Writer {
  /** The blocks of the system messages that come before any other. */
  readonly orders: string[] = [];
  private readonly drafts: Draft[] = [];
  private readonly ids = new CallIds((id) => /^[\w-]+$/.test(id), LONGEST_ID);
  private readonly blocks: AnthropicBlocks;
  /** A system message in the middle is sent as a user's, which a later writer may not have done. */
  private hasMovedSystem = false;

  constructor(
    private readonly stale: ReadonlySet<Piece>,
    private readonly repairs: Repairs,
  ) {
    this.blocks = new AnthropicBlocks(repairs);
  }

  order({ source, pieces }: Prompt): void {
    if (source.format === 'anthropic') this.repairs.add('moved_system', source);
    for (const piece of pieces) {
      const own = this.blocks.original(piece);
      const isText = own !== undefined && membersOf(own).get('type') === '"text"';
      this.orders.push(...this.blocks.content(piece.part, isText ? own : undefined, source, false));
    }
  }

  prompt({ role, source, pieces }: Prompt): void {
    if (role === 'system') this.repairs.add('moved_system', source);
    this.hasMovedSystem ||= role === 'system' && source.format === 'anthropic';
    if (pieces.length === 0) this.repairs.add('dropped_empty', source);
    for (const piece of pieces)
      for (const text of this.contentOf(piece, true)) this.put('user', { source, text }, false);
  }

  reply(reply: Reply): void {
    const ids = new Map(reply.calls.map((call) => [call, this.ids.take(call.part.id)]));
    for (const source of reply.sources)
      if (source.view.parts.length === 0) this.repairs.add('dropped_empty', source);
    let caller: Source | undefined;
    for (const piece of reply.pieces) {
      const { source, part } = piece;
      const put = (block: Block): void => this.put('assistant', { ...block, source }, !!caller);
      const reasoning = part.type === 'reasoning' ? this.blocks.original(piece) : undefined;
      if (isCall(piece)) {
        put({ text: this.blocks.call(piece, ids.get(piece) ?? '') });
        caller ??= source;
      } else if (reasoning === undefined) {
        for (const text of this.contentOf(piece, false)) put({ text });
      } else {
        // Whoever wrote after an earlier message's call had read a result for it.
        const isMoved = this.hasMovedSystem || (caller ?? source) !== source;
        put({ text: reasoning, hasItsPrefix: source.hasItsPrefix && !isMoved });
      }
    }
    for (const call of byResult(reply)) {
      const text = this.blocks.result(call, ids.get(call) ?? '');
      this.put(
        'user',
        { source: call.result?.source ?? { ...call.source, format: '' }, text },
        true,
      );
    }
  }

  messages(): Written[] {
    const verifiable = verifiableReasoning(this.drafts);
    const stays = (block: Placed): boolean => {
      if (!isReasoning(block) || verifiable.has(block)) return true;
      this.repairs.add('dropped_reasoning', block.source);
      return false;
    };
    const drafts = this.drafts
      .map((draft) => ({ ...draft, blocks: draft.blocks.filter(stays) }))
      .filter(({ blocks }) => blocks.length > 0);
    const written = drafts.map((draft) => ({
      entry: draft.source.entry,
      text: this.textOf(draft),
    }));
    const [first] = drafts;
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

  /** Neighbours of one role are joined, unless both are Anthropic's own and may stay apart. */
  private put(role: Draft['role'], block: Placed, mustJoin: boolean): void {
    const { source } = block;
    let draft = this.drafts.at(-1);
    const latest = draft?.blocks.at(-1)?.source;
    const areOwn = latest && latest !== source && isOwn(source) && isOwn(latest);
    if (draft?.role !== role || (areOwn && !mustJoin)) {
      this.drafts.push((draft = { role, source, blocks: [] }));
    } else if (areOwn) {
      this.repairs.add('joined_messages', source);
    }
    draft.blocks.push(block);
  }

  private textOf({ role, source, blocks }: Draft): string {
    let content = arrayOf(blocks.map(({ text }) => text));
    if (isOwn(source)) {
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

export function anthropicRequest(
  turns: readonly Turn[],
  state: ReadonlyMap<string, string>,
  repairs: Repairs,
): ProviderRequest {
  const writer = new Writer(staleBlocks(turns), repairs);
  let hasSpoken = false;
  for (const turn of turns) {
    hasSpoken ||= turn.role !== 'system';
    if (turn.role === 'assistant') writer.reply(turn);
    else if (hasSpoken) writer.prompt(turn);
    else writer.order(turn);
  }
  const system = anthropicSystem(state.get('system'), writer.orders);
  const tools = toolsFor('anthropic', state.get('tools'), repairs);
  return withAcceptedMarkers({ system, tools, messages: writer.messages() }, repairs);
}
