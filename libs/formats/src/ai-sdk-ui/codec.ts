// The codec for the Vercel AI SDK's `UIMessage`. A reply contains all its steps, and each call its result.

import { randomUUID } from 'node:crypto';
import type { Role } from '#domain';
import { asText, denial, fileOf } from '../ai-sdk/codec.js';
import type { Codec } from '../core/codec.js';
import { unknownBlock } from '../core/content.js';
import {
  arrayAt,
  fieldsIn,
  FormatMismatch,
  objectAt,
  oneOf,
  stringAt,
  type Fields,
} from '../core/fields.js';
import { textOf, type MessageView, type Part, type ResultPart } from '../core/view.js';

const ROLES: Readonly<Record<string, Role>> = {
  system: 'system',
  user: 'user',
  assistant: 'assistant',
};

/** Part types that exist only for the user interface. The SDK never sends them to a model. */
const UNSENT = /^(data-|source-|step-start$)/;
const TOOL = /^(tool-|dynamic-tool$)/;
const STEERING = 'steering-message';

interface Block {
  readonly type: string;
  readonly part: Fields;
  readonly field: string;
}

const blocksIn = (parts: unknown, at: string): Block[] =>
  arrayAt(parts, at, (element, field) => {
    const part = objectAt(element, field);
    return { type: stringAt(part.type, `${field}.type`), part, field };
  });

function outcomeOf(part: Fields): Pick<ResultPart, 'isError' | 'parts'> | undefined {
  const { state, output, errorText, preliminary, approval } = part;
  if (state === 'output-error') return { isError: true, parts: [asText(errorText)] };
  if (state === 'output-denied')
    return { isError: true, parts: [denial(fieldsIn(approval).reason)] };
  const isDone = state === 'output-available' && preliminary !== true;
  return isDone ? { isError: false, parts: [asText(output)] } : undefined;
}

function toolParts({ type, part, field }: Block): Part[] {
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

function contentOf({ type, part, field }: Block): Part[] {
  if (type === 'text' || type === 'reasoning')
    return [{ type, text: stringAt(part.text, `${field}.text`) }];
  if (type === 'file') return [fileOf(part.mediaType, stringAt(part.url, `${field}.url`))];
  if (TOOL.test(type)) throw new FormatMismatch(field, 'belongs only in the role assistant');
  return UNSENT.test(type) ? [] : [unknownBlock(type, part)];
}

function stepsOf(blocks: readonly Block[]): MessageView[] {
  const steps: MessageView[] = [];
  let content: Part[] = [];
  let results: Part[] = [];
  for (const block of blocks) {
    const isSteering = block.type === STEERING;
    if (isSteering || block.type === 'step-start') {
      steps.push({ role: 'assistant', parts: content }, { role: 'tool', parts: results });
      [content, results] = [[], []];
    }
    if (isSteering) {
      const parts = blocksIn(block.part.parts, `${block.field}.parts`).flatMap(contentOf);
      steps.push({ role: 'user', parts });
      continue;
    }
    for (const part of TOOL.test(block.type) ? toolParts(block) : contentOf(block))
      (part.type === 'result' ? results : content).push(part);
  }
  steps.push({ role: 'assistant', parts: content }, { role: 'tool', parts: results });
  return steps.filter(({ parts }) => parts.length > 0);
}

/** Labels what the user typed while the reply was running, so that it is not read as the assistant's words. */
const partsInReply = ({ role, parts }: MessageView): readonly Part[] =>
  role === 'user' ? [{ type: 'other', name: STEERING, text: `The user: ${textOf(parts)}` }] : parts;

function view(value: unknown): MessageView {
  const message = objectAt(value, '');
  const role = oneOf(ROLES, message.role, '.role');
  const blocks = blocksIn(message.parts, '.parts');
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
  // The `anabranch/ai-sdk` adapter recognises a summary's messages by this id prefix.
  textMessage: (role, text) =>
    JSON.stringify({ id: `anabranch-${randomUUID()}`, role, parts: [{ type: 'text', text }] }),
};
