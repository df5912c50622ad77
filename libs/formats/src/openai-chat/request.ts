import type { Steps } from '#domain';
import { arrayOf, compact, elementsOf, membersOf, withMembers } from '#json';
import { isAnthropic } from '../anthropic/codec.js';
import { configMessageIn, isForOneTurn } from '../anthropic/system-messages.js';
import { toolChangesIn } from '../anthropic/tools.js';
import { fieldsIn } from '../core/fields.js';
import type { Source } from '../core/source.js';
import { textPart, type MediaPart, type Part } from '../core/view.js';
import { exactBlocks } from '../json/exact.js';
import { CallIds, objectInput, toolName } from '../render/calls.js';
import { mediaLeftOut, portableMedia } from '../render/media.js';
import {
  callsWithResults,
  isCall,
  UNFINISHED_CALL,
  type Call,
  type Piece,
  type Prompt,
  type Reply,
} from '../render/pieces.js';
import type { Repairs } from '../render/repairs.js';
import {
  isBlank,
  quoted,
  systemText,
  textBlock,
  withOnly,
  type Changes,
  type ProviderRequest,
  type Written,
} from '../render/request.js';
import { toolsFor, type ToolRules } from '../render/tools.js';
import { turnsOf } from '../render/turns.js';

const MAX_ID_LENGTH = 40;
const TOOLS: ToolRules = {
  maxNameLength: 64,
  schemaField: 'parameters',
  schema: {
    refusedAtRoot: ['allOf', 'anyOf', 'oneOf', 'enum', 'const', 'not'],
    arraysNeedItems: true,
  },
  isWrapped: true,
};

/** The message fields to keep: OpenAI's own, and those in which compatible servers expect reasoning back. */
const FIELDS = [
  ...['role', 'content', 'tool_calls', 'tool_call_id', 'function_call'],
  ...['refusal', 'audio', 'annotations'],
  ...['reasoning', 'reasoning_content', 'reasoning_details', 'extra_content'],
];
/** The call fields to keep. A stream's `index` is dropped. Gemini needs its signature in `extra_content`. */
const CALL_FIELDS = ['id', 'type', 'function', 'custom', 'extra_content'];
const VALID_NAME = /^[^\s<|\\/>]+$/;

const isOpenAi = ({ format }: Source): boolean => format === 'openai-chat';

function mediaBlock(part: MediaPart): string | undefined {
  const media = portableMedia(part);
  if (media?.kind === 'image')
    return JSON.stringify({ type: 'image_url', image_url: { url: media.url } });
  const file = media?.inline && { filename: 'document.pdf', file_data: media.url };
  return file && JSON.stringify({ type: 'file', file });
}

/** Whether a stored media block can be sent unchanged. Audio and file blocks always are. */
function isValidMedia(part: MediaPart, block: string): boolean {
  if (part.kind !== 'image') return true;
  const isObject = membersOf(block).get('image_url')?.startsWith('{') === true;
  return isObject && part.url !== undefined && portableMedia(part)?.url === part.url;
}

/** Whether OpenAI accepts the message's stored `content` for its role. */
function hasValidContent({ text, view }: Source, parts: readonly Part[]): boolean {
  if (membersOf(text).get('content')?.startsWith('"')) return true;
  const blocks = exactBlocks(text);
  const isValid = (part: Part, at: number): boolean =>
    part.type === 'text' ||
    (part.type === 'media' && view.role === 'user' && isValidMedia(part, blocks[at] ?? '{}'));
  return blocks.length > 0 && parts.every(isValid);
}

/** Removes a call's unknown fields, such as the `parsed_arguments` that OpenAI's own SDK adds. */
function withKnownFields(call: string): string {
  const known = withOnly(call, CALL_FIELDS);
  const tool = membersOf(known).get('function');
  const bare = tool?.startsWith('{') ? withOnly(tool, ['name', 'arguments']) : tool;
  return bare === tool ? known : withMembers(known, { function: bare });
}

class Writer {
  readonly messages: Written[] = [];

  constructor(private readonly repairs: Repairs) {}

  prompt({ role, source, pieces }: Prompt): void {
    const parts = pieces.map(({ part }) => part);
    if (isOpenAi(source) && hasValidContent(source, parts)) {
      this.put(source, role, {});
    } else if (role === 'user' && parts.some(({ type }) => type === 'media')) {
      this.put(source, role, { content: this.blocksOf(pieces) });
    } else {
      const text = this.textOf(pieces);
      const isConfigMessage = role === 'system' && isAnthropic(source) && configMessageIn(source);
      if (isConfigMessage) this.repairs.add('dropped_fields', source);
      if (!isBlank(text)) this.put(source, role, { content: quoted(text) });
      else if (!isConfigMessage) this.repairs.add('dropped_empty', source);
    }
  }

  reply(reply: Reply): void {
    const { sources, calls } = reply;
    const [source] = sources;
    if (!source) return;
    const taken = new CallIds(() => true, MAX_ID_LENGTH);
    const ids = new Map(calls.map((call) => [call, taken.take(call.part.id)]));
    const pieces = reply.pieces.filter((piece) => !isCall(piece));
    const text = this.textOf(pieces);
    const isAlone = isOpenAi(source) && sources.length === 1;
    const members = isAlone ? membersOf(source.text) : new Map<string, string>();
    const hasAudio = members.get('audio')?.startsWith('{');
    if (isBlank(text) && calls.length === 0 && !hasAudio) {
      if (pieces.every(({ part }) => part.type === 'text'))
        this.repairs.add('dropped_empty', source);
      return;
    }

    const changes: Changes = {};
    const mayBeAbsent = text === '' && (members.get('content') ?? 'null') === 'null';
    const parts = pieces.map(({ part }) => part);
    if (!isAlone || !(mayBeAbsent || hasValidContent(source, parts)))
      changes.content = isBlank(text) ? 'null' : quoted(text);
    const stored = [...elementsOf(members.get('tool_calls') ?? '[]')];
    const written = calls.map((call, at) => this.call(call, ids.get(call) ?? '', stored[at]));
    if (written.join() !== stored.join()) {
      changes.tool_calls = arrayOf(written);
      changes.function_call = undefined;
    } else if (calls.length === 0 && members.get('tool_calls')?.startsWith('[')) {
      this.repairs.add('dropped_fields', source);
      changes.tool_calls = undefined;
    }
    this.put(source, 'assistant', changes, isAlone);
    this.results(reply, ids);
  }

  private call({ part, input, source }: Call, id: string, stored: string | undefined): string {
    const name = toolName(part.name, TOOLS.maxNameLength);
    const { type, function: tool } = fieldsIn(JSON.parse(stored ?? 'null'));
    const isValid =
      name === part.name &&
      (type === 'custom' || (type === 'function' && typeof fieldsIn(tool).arguments === 'string'));
    const object = objectInput(input);
    const isChanged = isOpenAi(source)
      ? !isValid
      : name !== part.name || object !== (input.trim() || '{}');
    if (isChanged || id !== part.id) this.repairs.add('changed_call', source);
    if (stored !== undefined && isValid) {
      const known = withKnownFields(stored);
      if (known !== stored) this.repairs.add('dropped_fields', source);
      return id === part.id ? known : withMembers(known, { id: quoted(id) });
    }
    const text = isAnthropic(source) ? compact(object) : object;
    return JSON.stringify({ id, type: 'function', function: { name, arguments: text } });
  }

  /** Writes a reply's tool results. Tool messages allow only text, so any media follow in one user message. */
  private results(reply: Reply, ids: ReadonlyMap<Call, string>): void {
    const media: Piece[] = [];
    for (const [call, result] of callsWithResults(reply)) {
      const id = ids.get(call) ?? '';
      if (!result) {
        const text = JSON.stringify({ role: 'tool', tool_call_id: id, content: UNFINISHED_CALL });
        this.messages.push({ entry: call.source.entry, text });
        continue;
      }
      const { source, part } = result;
      const pieces = part.parts.map((inner, at): Piece => {
        if (inner.type !== 'media' || mediaBlock(inner) === undefined)
          return { source, at, part: inner };
        this.repairs.add('moved_media', source);
        media.push({ source, at, part: inner });
        return { source, at, part: textPart(`[${inner.kind} in the next user message]`) };
      });
      const { role, tool_call_id: stored } = fieldsIn(isOpenAi(source) && JSON.parse(source.text));
      this.put(source, 'tool', {
        ...(role === 'function' && { role: '"tool"' }),
        ...(stored !== id && { tool_call_id: quoted(id) }),
        ...(!(isOpenAi(source) && hasValidContent(source, part.parts)) && {
          content: quoted(this.textOf(pieces)),
        }),
      });
    }
    const [first] = media;
    if (!first) return;
    const text = `{"role":"user","content":${this.blocksOf(media)}}`;
    this.messages.push({ entry: first.source.entry, text });
  }

  private textOf(pieces: readonly Piece[]): string {
    return pieces
      .map((piece) => this.textOfPart(piece))
      .filter((text) => text !== '')
      .join('\n\n');
  }

  private textOfPart({ part, source }: Piece): string {
    if (part.type === 'text') return part.text;
    this.repairs.add(part.type === 'reasoning' ? 'dropped_reasoning' : 'dropped_block', source);
    return part.type === 'media' ? mediaLeftOut(part) : '';
  }

  private blocksOf(pieces: readonly Piece[]): string {
    return arrayOf(
      pieces.flatMap((piece) => {
        const { part, source, at } = piece;
        const isOwnPrompt = isOpenAi(source) && source.view.role === 'user';
        const own = part.type === 'media' && isOwnPrompt && exactBlocks(source.text)[at];
        if (own && isValidMedia(part, own)) return own;
        const media = part.type === 'media' ? mediaBlock(part) : undefined;
        const text = media === undefined ? this.textOfPart(piece) : '';
        return media ?? (text === '' ? [] : textBlock(text));
      }),
    );
  }

  /** Adds a message to the request. A message stored in OpenAI's format keeps its valid fields, except for `changes`. */
  private put(source: Source, role: string, changes: Changes, isKept = isOpenAi(source)): void {
    const start = isKept ? source.text : `{"role":"${role}"}`;
    const name: unknown = JSON.parse(membersOf(start).get('name') ?? 'null');
    const isNamed = typeof name === 'string' && VALID_NAME.test(name);
    const known = withOnly(start, isNamed ? [...FIELDS, 'name'] : FIELDS);
    if (known !== start) this.repairs.add('dropped_fields', source);
    if (isOpenAi(source) && 'content' in changes) this.repairs.add('changed_content', source);
    this.messages.push({ entry: source.entry, text: withMembers(known, changes) });
  }
}

export function* openAiRequest(
  sources: readonly Source[],
  state: ReadonlyMap<string, string>,
  repairs: Repairs,
): Steps<ProviderRequest> {
  const writer = new Writer(repairs);
  const turns = yield* turnsOf(sources, repairs);
  const lastOfUser = turns.findLastIndex((turn) =>
    turn.role === 'assistant' ? turn.calls.length > 0 : turn.role === 'user',
  );
  for (const [at, turn] of turns.entries()) {
    if (turn.role === 'assistant') writer.reply(turn);
    else if (turn.role === 'system' && at < lastOfUser && isForOneTurn(turn.source))
      repairs.add('dropped_block', turn.source);
    else writer.prompt(turn);
    yield;
  }
  const content = systemText(JSON.parse(state.get('system') ?? 'null'));
  const system = { entry: null, text: JSON.stringify({ role: 'system', content }) };
  return {
    system: undefined,
    tools: toolsFor(TOOLS, state.get('tools'), repairs, toolChangesIn(turns)),
    messages: isBlank(content) ? writer.messages : [system, ...writer.messages],
  };
}
