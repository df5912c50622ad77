// Finds the tool calls in a reply. A model without native tool calling writes them in its text as XML.

import { fieldsIn, stringIn } from '../core/fields.js';
import type { CallPart, Part } from '../core/view.js';

/** The tools of Cline, Roo Code and Kilo Code that a model may call in XML. */
const TOOLS = `access_mcp_resource act_mode_respond apply_diff apply_patch ask_followup_question
  attempt_completion browser_action codebase_search condense delete_file edit_file execute_command
  fetch_instructions generate_explanation generate_image insert_content list_code_definition_names
  list_files load_mcp_documentation new_rule new_task plan_mode_respond read_file replace_in_file
  report_bug run_slash_command search_and_replace search_files summarize_task switch_mode
  update_todo_list use_mcp_tool use_skill use_subagents web_fetch web_search write_to_file`;
const CALL_START = new RegExp(`<(${TOOLS.split(/\s+/).join('|')})>`, 'g');

/** The tools through which the model addresses the user, each with the parameter that contains its words. */
const USER_FACING_TOOLS = new Map([
  ['attempt_completion', 'result'],
  ['ask_followup_question', 'question'],
  ['plan_mode_respond', 'response'],
  ['condense', 'context'],
  ['summarize_task', 'context'],
]);

function parametersIn(xml: string): Record<string, string> {
  const parameters = new Map<string, string>();
  const start = /<(\w+)>/g;
  for (let tag; (tag = start.exec(xml));) {
    const [, name = ''] = tag;
    // `content` ends at the last closing tag, because a file's text may itself contain `</content>`.
    const closing = `</${name}>`;
    const found = name === 'content' ? xml.lastIndexOf(closing) : xml.indexOf(closing, tag.index);
    const end = found < tag.index ? xml.length : found;
    parameters.set(name, xml.slice(start.lastIndex, end).trim());
    start.lastIndex = end;
  }
  return Object.fromEntries(parameters);
}

/** Splits a text into text and calls. A call without its closing tag was never run, so it stays text. */
function withXmlCalls(text: string): Part[] {
  const parts: Part[] = [];
  const start = new RegExp(CALL_START);
  let from = 0;
  for (let tag; (tag = start.exec(text));) {
    const [opening, name = ''] = tag;
    const closing = `</${name}>`;
    const end = text.indexOf(closing, tag.index);
    if (end === -1) break;
    if (tag.index > from) parts.push({ type: 'text', text: text.slice(from, tag.index) });
    start.lastIndex = from = end + closing.length;
    const written = text.slice(tag.index, from);
    const input = JSON.stringify(parametersIn(text.slice(tag.index + opening.length, end)));
    // The id is stored where no erasure reaches it, so it is not a checksum, which could confirm a guess of the text.
    parts.push({
      type: 'call',
      id: `${name}_${tag.index}_${written.length}`,
      name,
      input,
      written,
    });
  }
  return from < text.length ? [...parts, { type: 'text', text: text.slice(from) }] : parts;
}

function withWords(call: CallPart): CallPart {
  const parameter = USER_FACING_TOOLS.get(call.name);
  if (parameter === undefined) return call;
  const said = stringIn(fieldsIn(JSON.parse(call.input))[parameter]);
  return { ...call, said, needsNoResult: true };
}

export function replyParts(parts: readonly Part[]): Part[] {
  const isNative = parts.some(({ type }) => type === 'call');
  return parts
    .flatMap((part) => (part.type === 'text' && !isNative ? withXmlCalls(part.text) : part))
    .map((part) => (part.type === 'call' ? withWords(part) : part));
}
