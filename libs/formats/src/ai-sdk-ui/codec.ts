// The codec for the Vercel AI SDK's `UIMessage`, in which one assistant message contains both tool calls and their results.

import { randomUUID } from 'node:crypto';
import { asText, denial, fileOf } from '../ai-sdk/codec.js';
import { FormatMismatch, objectAt, stringAt } from '../core/checks.js';
import type { Codec } from '../core/codec.js';
import { unknownBlock } from '../core/content.js';
import { fieldsIn, type Fields } from '../core/fields.js';
import { textOf, type MessageView, type Part, type ResultPart } from '../core/view.js';
import { typedBlocksAt, type TypedBlock } from '../shared/blocks.js';
import { roleReader } from '../shared/roles.js';
import { replyAndResults } from '../shared/tool-output.js';

const readRole = roleReader('system', 'user', 'assistant');

/** Part types that exist only for the user interface. The SDK never sends them to a model. */
const UNSENT = /^(data-|source-|step-start$)/;
const TOOL = /^(tool-|dynamic-tool$)/;
const STEERING = 'steering-message';

function outcomeOf(part: Fields): Pick<ResultPart, 'isError' | 'parts'> | undefined {
  const { state, output, errorText, preliminary, approval } = part;
  if (state === 'output-error') return { isError: true, parts: [asText(errorText)] };
  if (state === 'output-denied')
    return { isError: true, parts: [denial(fieldsIn(approval).reason)] };
  const isDone = state === 'output-available' && preliminary !== true;
  return isDone ? { isError: false, parts: [asText(output)] } : undefined;
}

function toolParts({ type, part, field }: TypedBlock): Part[] {
  const id = stringAt(part.toolCallId, `${field}.toolCallId`);
  if (stringAt(part.state, `${field}.state`) === 'input-streaming') return [];
  if (part.providerExecuted === true) return [unknownBlock(type, part)];
  const name =
    type === 'dynamic-tool' ? stringAt(part.toolName, `${field}.toolName`) : type.replace(TOOL, '');
  const input = textOf([asText(part.input ?? part.rawInput ?? {})]);
  const outcome = outcomeOf(part);
  const call: Part = { type: 'call', id, name, input };
  return outcome ? [call, { type: 'result', ids: [id], ...outcome }] : [call];
}

function contentOf({ type, part, field }: TypedBlock): Part[] {
  if (type === 'text' || type === 'reasoning')
    return [{ type, text: stringAt(part.text, `${field}.text`) }];
  if (type === 'file') return [fileOf(part.mediaType, stringAt(part.url, `${field}.url`))];
  if (TOOL.test(type)) throw new FormatMismatch(field, 'belongs only in the role assistant');
  return UNSENT.test(type) ? [] : [unknownBlock(type, part)];
}

function stepsOf(blocks: readonly TypedBlock[]): MessageView[] {
  const steps: MessageView[] = [];
  let parts: Part[] = [];
  for (const block of blocks) {
    const isSteering = block.type === STEERING;
    if (isSteering || block.type === 'step-start') {
      steps.push(...replyAndResults(parts));
      parts = [];
    }
    if (isSteering) {
      const typed = typedBlocksAt(block.part.parts, `${block.field}.parts`);
      steps.push({ role: 'user', parts: typed.flatMap(contentOf) });
    } else {
      parts.push(...(TOOL.test(block.type) ? toolParts(block) : contentOf(block)));
    }
  }
  return [...steps, ...replyAndResults(parts)].filter((step) => step.parts.length > 0);
}

/** Returns the parts that one step adds to a reply. Text that the user typed during the reply is labelled as the user's. */
const partsInReply = ({ role, parts }: MessageView): readonly Part[] =>
  role === 'user' ? [{ type: 'other', name: STEERING, text: `The user: ${textOf(parts)}` }] : parts;

function view(value: unknown): MessageView {
  const message = objectAt(value, '');
  const role = readRole(message.role, '.role');
  const blocks = typedBlocksAt(message.parts, '.parts');
  stringAt(message.id, '.id');
  if (role !== 'assistant') return { role, parts: blocks.flatMap(contentOf) };
  const steps = stepsOf(blocks);
  return { role, parts: steps.flatMap(partsInReply), steps: steps.length > 0 ? steps : undefined };
}

export const aiSdkUi: Codec = {
  name: 'ai-sdk-ui',
  kind: 'framework',
  resembles: (message) => 'parts' in message && 'id' in message && !('content' in message),
  view,
  // The id starts with `anabranch-` so that our AI SDK adapter can recognise the messages of a compaction summary.
  textMessage: (role, text) =>
    JSON.stringify({ id: `anabranch-${randomUUID()}`, role, parts: [{ type: 'text', text }] }),
};
