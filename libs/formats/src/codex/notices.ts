// Finds a rollout's title, and warns of content that Codex would send to its model but that an import lacks.

import { quote } from '#domain';
import { tryRead } from '../core/checks.js';
import { fieldsIn, isAbsent, isFields, listIn, stringIn, type Fields } from '../core/fields.js';
import { missingBaseWarning } from '../core/inheritance.js';
import type { Notices } from '../core/log.js';
import { textOf } from '../core/view.js';
import { inheritanceOf } from './files.js';
import { historyOf, isEncryptedSummary, itemView, kindsOf } from './items.js';

export const LINE_TYPES = new Set<unknown>([
  ...['session_meta', 'response_item', 'event_msg', 'turn_context', 'compacted'],
  ...['inter_agent_communication', 'dynamic_tools_updated'],
  // The types below need no import warning, because whatever they tell the model is also in a `response_item` line.
  ...['world_state', 'retained_context', 'realtime_item', 'inter_agent_communication_metadata'],
  ...['token_usage_record', 'security_risk_score'],
]);

const KNOWN_ITEM =
  /^(?=\w+$)(?:(?:agent_)?message|reasoning|additional_tools|configuration_update|ghost_snapshot|\w+_(?:call|output)|\w*compaction\w*)$/;

/** The estimate that Codex itself uses when it truncates a tool's output. */
const BYTES_PER_TOKEN = 4;
const MENTIONS_PLANS = /update_plan|checklist or task list/;

const WARNINGS = {
  encryptedSummary:
    'Codex compacted this conversation into an encrypted summary, which only OpenAI can read. For other models, the context has only the messages that Codex kept beside it.',
  oldCompaction:
    'An older Codex compacted this conversation without recording what it kept. The context has the summary, but not the earlier prompts that Codex sends with it.',
  damagedCompaction:
    'Some of the history that Codex kept at a compaction cannot be read, and is left out for providers.',
  encryptedMessage: 'A message from another agent is encrypted, and only OpenAI can read it.',
  longOutput:
    'Codex shortens a long output of a tool before it sends it to its model. The context has the whole output.',
  newInstructions:
    'The instructions changed during this thread. Codex still starts with the first ones, but the state may have the new ones in their place.',
  plans:
    'The system prompt is the one in the log. Codex leaves out its parts about plans if its update_plan tool is off, which the log does not say.',
  newTools: "Codex's client changed its tools during this thread. The state has the earlier ones.",
};

function warningOfHeader(line: Fields, index: number): string | undefined {
  const { history_base: base, base_instructions: instructions } = fieldsIn(line.payload);
  // Warn if the file continues an earlier file that is missing. Had that been included, this header would not be first.
  if (index === 0 && !isAbsent(base)) {
    const id = inheritanceOf(line)?.base?.id;
    return missingBaseWarning(id === undefined ? 'another rollout' : `rollout-*${id}.jsonl`);
  }
  const { text, provenance } = fieldsIn(instructions);
  const isFromCodex = fieldsIn(provenance).type === 'model';
  return isFromCodex && MENTIONS_PLANS.test(stringIn(text) ?? '') ? WARNINGS.plans : undefined;
}

function warningOfCompaction(payload: Fields): string | undefined {
  if (!Array.isArray(payload.replacement_history)) return WARNINGS.oldCompaction;
  const history = historyOf(payload);
  const isDamaged =
    history.length < payload.replacement_history.length ||
    !history.every((item) => tryRead(() => itemView(item) ?? true));
  if (isDamaged) return WARNINGS.damagedCompaction;
  return history.some(isEncryptedSummary) ? WARNINGS.encryptedSummary : undefined;
}

function isOverItsLimit(item: Fields, { fallback_token_limit_override: limit }: Fields): boolean {
  if (typeof limit !== 'number') return false;
  const output = textOf(tryRead(() => itemView(item))?.parts ?? []);
  return Buffer.byteLength(output) > limit * BYTES_PER_TOKEN;
}

function warningOfItem(item: Fields, metadata: Fields): string | undefined {
  if (isEncryptedSummary(item)) return WARNINGS.encryptedSummary;
  if (listIn(item.content).some((block) => fieldsIn(block).type === 'encrypted_content'))
    return WARNINGS.encryptedMessage;
  const type = stringIn(item.type) ?? 'message';
  if (!KNOWN_ITEM.test(type))
    return `Items of the unknown type ${quote(type)} are in the context, but are left out for providers.`;
  if (kindsOf(item).includes('model.instructions')) return WARNINGS.newInstructions;
  return isOverItsLimit(item, metadata) ? WARNINGS.longOutput : undefined;
}

function warningOf(line: Fields, index: number): string | undefined {
  const { type } = line;
  const payload = fieldsIn(line.payload);
  switch (type) {
    case 'session_meta':
      return warningOfHeader(line, index);
    case 'compacted':
      return warningOfCompaction(payload);
    case 'response_item':
      return warningOfItem(payload, fieldsIn(line.metadata));
    case 'inter_agent_communication':
      return isAbsent(payload.encrypted_content) ? undefined : WARNINGS.encryptedMessage;
    case 'dynamic_tools_updated':
      return WARNINGS.newTools;
    default:
      if (typeof type !== 'string' || LINE_TYPES.has(type) || !isFields(line.payload))
        return undefined;
      return `Lines of the unknown type ${quote(type)} are stored, but are in no context. Codex may send its model something for them.`;
  }
}

export function noticesOf(line: Fields, index: number): Notices {
  const { type, thread_name: name } = fieldsIn(line.payload);
  // This title is only a suggestion, because newer versions keep a more recent one outside the rollout.
  const suggestedTitle = type === 'thread_name_updated' ? stringIn(name) : undefined;
  return { suggestedTitle, warning: warningOf(line, index) };
}
