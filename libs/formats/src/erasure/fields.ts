// Decides what each field of a message is. The tables have the fields of the providers' APIs, and a codec adds its own.

import { fieldKinds, type FieldKind, type Shape, type Structure } from '../core/structure.js';

const FIELDS = fieldKinds({
  id: `id call_id callId tool_call_id tool_call_ids toolCallId tool_use_id toolName approvalId
    approval_request_id server_label server_name toolset_name namespace tool_name`,
  label: `type role status state model provider timestamp index is_error isError success
    stop_reason media_type mediaType mimeType mime_type format detail phase execution
    providerExecuted preliminary approved approve exit_code exitCode return_code error_code
    clear_at button file_type is_file_update retrieved_at`,
  fixed: 'cache_control caller output_config',
  counts: 'usage',
  content: `content text message parts refusal thinking reasoning reasoning_content summary
    rawContent tool_calls function function_call custom output result error errorText reason
    approval source data url title name filename file file_id file_data file_url image image_url
    audio input_audio transcript action actions operation command commands query queries code
    path diff stdout stderr outcome stop_sequence`,
  extras: `citations annotations logprobs tools results outputs keys pending_safety_checks
    acknowledged_safety_checks reasoning_details thinking_blocks`,
  data: 'input rawInput arguments args value env',
  notes: 'metadata providerData providerOptions providerMetadata callProviderMetadata',
  number: 'x y scroll_x scroll_y',
  signature: `signature encrypted_content encryptedContent encrypted_index reasoningEncryptedContent
    redactedData thinkingSignature thoughtSignature thought_signature reasoningOpaque`,
});

/** An object with one of these fields is a call, a result or a tool, so its `name` is a tool's name. */
const FIELDS_BESIDE_TOOL_NAME = `arguments input args parameters input_schema response call_id
  callId tool_call_id toolCallId tool_use_id`.split(/\s+/);

const LABEL = /^"[\w.:/@<>+*-]{0,128}"$/;

const namesTool = (holder: Shape): boolean =>
  FIELDS_BESIDE_TOOL_NAME.some((name) => holder.has(name)) ||
  ['tool', 'function'].includes(holder.label('role')) ||
  /(call|use|result)$/i.test(holder.label('type')) ||
  /^(function|custom|function_?call)$/i.test(holder.field ?? '');

function kindByNeighbours(name: string, holder: Shape): FieldKind | undefined {
  if (name === 'name' && namesTool(holder)) return 'id';
  if (name === 'value' && holder.label('type') === 'content') return 'content';
  if (name === 'output' && holder.has('toolCallId') && holder.has('state')) return 'data';
  if (name === 'data' && holder.label('type').startsWith('data-')) return 'data';
  if (name === 'content' && holder.label('type') === 'web_search_tool_result') return 'extras';
  return undefined;
}

/** Returns the kind of a field of `holder`, whose own kind is `within`. Undefined for a field that no codec knows. */
export function kindOfField(
  name: string,
  holder: Shape,
  within: FieldKind,
  structure: Structure,
): FieldKind | undefined {
  if (within === 'notes') return isSignature(name) ? 'signature' : structure.notes?.get(name);
  if (within === 'counts') return /^[a-zA-Z_]+(\d[a-z]_\w+)?$/.test(name) ? 'counts' : undefined;
  return (
    structure.kindOf?.(name, holder) ??
    kindByNeighbours(name, holder) ??
    structure.fields?.get(name) ??
    FIELDS.get(name)
  );
}

export const isSignature = (name: string): boolean => FIELDS.get(name) === 'signature';

/** Whether a string, a number or a literal, given as JSON text, is structure in a field of this kind. */
export function isStructure(json: string, kind: FieldKind): boolean {
  if (json === 'null' || kind === 'id' || kind === 'fixed') return true;
  if (json === 'true' || json === 'false') return kind !== 'data';
  return (kind === 'label' || kind === 'counts') && (!json.startsWith('"') || LABEL.test(json));
}
