import { arrayOf, elementsOf, membersOf } from '#json';
import { fieldsIn } from '../fields.js';
import { AnthropicBlocks } from './anthropic-blocks.js';
import { withFewMarkers } from './cache-markers.js';
import { CallIds } from './calls.js';
import type { Repairs } from './repairs.js';
import { isBlank, systemText, textBlock, type ProviderRequest, type Written } from './request.js';
import { verifiableReasoning } from './signed-reasoning.js';
import { toolsFor } from './tools.js';
import {
  byResult,
  isCall,
  type Piece,
  type Prompt,
  type Reply,
  type Source,
  type Turn,
} from './turns.js';

const OPENING = '(The conversation starts here.)';
const LONGEST_ID = 256;

/** A message in the making. `source` is the stored one that it began as. */
interface Draft {
  readonly role: 'user' | 'assistant';
  readonly source: Source;
  readonly blocks: string[];
}

const isOwn = ({ format, view }: Source): boolean =>
  format === 'anthropic' && view.role !== 'system';

class Writer {
  private readonly drafts: Draft[] = [];
  private readonly ids = new CallIds((id) => /^[\w-]+$/.test(id), LONGEST_ID);
  private readonly blocks: AnthropicBlocks;
  private readonly reasoning: Set<Piece>;
  private readonly lastCompaction: Piece | undefined;
  /** The stored message that the last block came from. */
  private latest: Source | undefined;

  constructor(
    turns: readonly Turn[],
    private readonly repairs: Repairs,
  ) {
    this.blocks = new AnthropicBlocks(repairs);
    this.reasoning = verifiableReasoning(turns, this.blocks);
    this.lastCompaction = turns.flatMap(({ pieces }) => pieces.filter(isCompaction)).at(-1);
  }

  contentOf(piece: Piece, takesMedia: boolean): string[] {
    const { part, source } = piece;
    // Anthropic takes one of its own compaction blocks, and reads nothing before that.
    const isStale = isCompaction(piece) && piece !== this.lastCompaction;
    const own = isStale ? undefined : this.blocks.original(piece);
    if (part.type !== 'reasoning') return this.blocks.content(part, own, source, takesMedia);
    if (own !== undefined && this.reasoning.has(piece)) return [own];
    this.repairs.add('dropped_reasoning', source);
    return [];
  }

  prompt({ role, source, pieces }: Prompt): void {
    if (role === 'system') this.repairs.add('moved_system', source);
    if (pieces.length === 0) this.repairs.add('dropped_empty', source);
    for (const piece of pieces) this.put('user', source, this.contentOf(piece, true), false);
  }

  reply(reply: Reply): void {
    const ids = new Map(reply.calls.map((call) => [call, this.ids.take(call.part.id)]));
    for (const source of reply.sources)
      if (source.view.parts.length === 0) this.repairs.add('dropped_empty', source);
    let hasCalled = false;
    for (const piece of reply.pieces) {
      const blocks = isCall(piece)
        ? [this.blocks.call(piece, ids.get(piece) ?? '')]
        : this.contentOf(piece, false);
      this.put('assistant', piece.source, blocks, hasCalled);
      hasCalled ||= isCall(piece);
    }
    for (const call of byResult(reply)) {
      const block = this.blocks.result(call, ids.get(call) ?? '');
      this.put('user', call.result?.source ?? { ...call.source, format: '' }, [block], true);
    }
  }

  messages(): Written[] {
    const written = this.drafts.map((draft) => ({
      entry: draft.source.entry,
      text: this.textOf(draft),
    }));
    const [first] = this.drafts;
    if (first?.role !== 'assistant') return written;
    this.repairs.add('added_opening', first.source);
    const text = JSON.stringify({ role: 'user', content: OPENING });
    return [{ entry: first.source.entry, text }, ...written];
  }

  /** Neighbours of one role are joined, unless both are Anthropic's own and may stay apart. */
  private put(role: Draft['role'], source: Source, blocks: string[], mustJoin: boolean): void {
    if (blocks.length === 0) return;
    let draft = this.drafts.at(-1);
    const areOwn = source !== this.latest && isOwn(source) && this.latest && isOwn(this.latest);
    if (draft?.role !== role || (areOwn && !mustJoin)) {
      this.drafts.push((draft = { role, source, blocks: [] }));
    } else if (areOwn) {
      this.repairs.add('joined_messages', source);
    }
    draft.blocks.push(...blocks);
    this.latest = source;
  }

  private textOf({ role, source, blocks }: Draft): string {
    let content = arrayOf(blocks);
    if (isOwn(source)) {
      const members = membersOf(source.text);
      const stored = members.get('content') ?? '';
      const own = stored.startsWith('"')
        ? [textBlock(JSON.parse(stored) as string)]
        : this.blocks.storedIn(source);
      const isSame = own.length === blocks.length && own.every((block, at) => block === blocks[at]);
      if (members.size > 2) this.repairs.add('dropped_fields', source);
      else if (isSame) return source.text;
      if (isSame) content = stored;
    }
    return `{"role":"${role}","content":${content}}`;
  }
}

const isCompaction = ({ part }: Piece): boolean =>
  part.type === 'other' && part.name === 'compaction';

function systemOf(given: string | undefined, orders: readonly string[]): string | undefined {
  const elements = given?.startsWith('[') ? [...elementsOf(given)] : [given ?? 'null'];
  const own = elements.flatMap((element) => {
    const value: unknown = JSON.parse(element);
    const text = systemText(value);
    if (isBlank(text)) return [];
    return fieldsIn(value).type === 'text' ? element : textBlock(text);
  });
  const blocks = own.concat(orders);
  const [only, ...more] = blocks;
  if (only === undefined) return undefined;
  if (orders.length === 0 && (given?.startsWith('"') || own.join() === elements.join()))
    return given;
  const members = membersOf(only);
  return more.length === 0 && members.size === 2 ? members.get('text') : arrayOf(blocks);
}

export function anthropicRequest(
  turns: readonly Turn[],
  state: ReadonlyMap<string, string>,
  repairs: Repairs,
): ProviderRequest {
  const writer = new Writer(turns, repairs);
  const orders: string[] = [];
  let hasSpoken = false;
  for (const turn of turns) {
    hasSpoken ||= turn.role !== 'system';
    if (turn.role === 'assistant') {
      writer.reply(turn);
    } else if (hasSpoken) {
      writer.prompt(turn);
    } else {
      if (turn.source.format === 'anthropic') repairs.add('moved_system', turn.source);
      for (const piece of turn.pieces) orders.push(...writer.contentOf(piece, false));
    }
  }
  const system = systemOf(state.get('system'), orders);
  const tools = toolsFor('anthropic', state.get('tools'), repairs);
  return withFewMarkers({ system, tools, messages: writer.messages() }, repairs);
}
