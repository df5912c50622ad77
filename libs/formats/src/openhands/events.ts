// Converts an OpenHands event (an action or an observation) to the message that its agent sends to the model.

import { FormatMismatch, objectAt, stringAt } from '../core/checks.js';
import { fieldsIn, listIn, objectsIn, stringIn, type Fields } from '../core/fields.js';
import type { MessageView, Part } from '../core/view.js';
import { outputWithoutCall, textParts } from '../shared/tool-output.js';

/** The actions that are tool calls. */
const CALLS = new Set<unknown>([
  'run',
  'run_ipython',
  'read',
  'write',
  'edit',
  'browse',
  'browse_interactive',
  'call_tool_mcp',
  'delegate',
  'think',
  'task_tracking',
]);

/** OpenHands actions that never become messages. The prompt in a `system` action goes into the session's state instead. */
const UNSENT_ACTIONS = new Set<unknown>([
  'system',
  'null',
  'start',
  'initialize',
  'pause',
  'resume',
  'stop',
  'reject',
  'recall',
  'change_agent_state',
  'condensation_request',
  'loop_recovery',
]);
const UNSENT_OBSERVATIONS = new Set<unknown>(['null', 'agent_state_changed', 'loop_detection']);

export const isEvent = (event: Fields): boolean =>
  ['agent', 'user', 'environment'].includes(stringIn(event.source) ?? '') &&
  ((typeof event.action === 'string' && 'args' in event) ||
    (typeof event.observation === 'string' && 'content' in event && 'extras' in event));

export const isKnownAction = ({ action }: Fields): boolean =>
  CALLS.has(action) ||
  UNSENT_ACTIONS.has(action) ||
  ['message', 'finish', 'condensation'].includes(stringIn(action) ?? '');

/** Returns the model response that caused the event. Parallel calls each carry the whole response. */
export const responseOf = (event: Fields): Fields =>
  fieldsIn(fieldsIn(event.tool_call_metadata).model_response);

const replyOf = (event: Fields): Fields =>
  fieldsIn(fieldsIn(listIn(responseOf(event).choices)[0]).message);

const callIdOf = (event: Fields): string | undefined =>
  stringIn(fieldsIn(event.tool_call_metadata).tool_call_id);

/** Makes a call id from an action's event id, for versions without function calling, which have no call ids. */
const idOfEvent = (id: unknown): string => `event_${JSON.stringify(id)}`;

const imagesIn = (urls: unknown): Part[] =>
  listIn(urls).flatMap((url): Part[] =>
    typeof url === 'string' && url !== '' ? [{ type: 'media', kind: 'image', url }] : [],
  );

function callParts(event: Fields, { thought, ...args }: Fields): Part[] {
  const id = callIdOf(event);
  const reply = replyOf(event);
  const calls = objectsIn(reply.tool_calls);
  const at = calls.findIndex((call) => call.id === id);
  const { name, arguments: input } = fieldsIn(calls[at]?.function);
  const content =
    at === -1
      ? textParts(thought)
      : [...textParts(reply.reasoning_content, 'reasoning'), ...textParts(reply.content)];
  const call: Part = {
    type: 'call',
    id: id ?? idOfEvent(event.id),
    name:
      stringIn(name ?? fieldsIn(event.tool_call_metadata).function_name) ?? String(event.action),
    input: stringIn(input) ?? JSON.stringify(args),
  };
  return at > 0 ? [call] : [...content, call];
}

function actionView(event: Fields): MessageView | undefined {
  const { action, source } = event;
  const args = objectAt(event.args, '.args');
  const role = source === 'user' ? 'user' : 'assistant';
  if (args.hidden === true) return undefined;
  if (action === 'message') {
    const text = textParts(stringAt(args.content, '.args.content'));
    return { role, parts: [...text, ...imagesIn(args.image_urls ?? args.images_urls)] };
  }
  if (action === 'finish') {
    // A `finish` call never gets a result, so OpenHands turns it into a plain reply.
    const texts = new Set([args.thought, replyOf(event).content, args.final_thought]);
    return { role, parts: [...texts].flatMap((text) => textParts(text)) };
  }
  if (!CALLS.has(action) || source === 'environment') return undefined;
  if (source !== 'user') return { role, parts: callParts(event, args) };
  const text =
    action === 'run'
      ? `User executed the command:\n${stringAt(args.command, '.args.command')}`
      : `User requested the action ${String(action)}: ${JSON.stringify(args)}`;
  return { role, parts: textParts(text) };
}

function commandOutput(content: string, metadata: Fields, exitCode: unknown): string {
  const { prefix, suffix, working_dir: folder, py_interpreter_path: python } = metadata;
  const lines = [`${stringIn(prefix) ?? ''}${content}${stringIn(suffix) ?? ''}`];
  if (stringIn(folder)) lines.push(`[Current working directory: ${String(folder)}]`);
  if (stringIn(python)) lines.push(`[Python interpreter: ${String(python)}]`);
  if (typeof exitCode === 'number' && exitCode !== -1)
    lines.push(`[Command finished with exit code ${exitCode}]`);
  return lines.join('\n');
}

/** Returns the repository details and instructions that OpenHands added to a prompt, without its surrounding template text. */
function recalled(extras: Fields): Part[] {
  const labelled = (label: string, value: unknown): string | undefined =>
    stringIn(value) ? `${label}: ${String(value)}` : undefined;
  const texts = [
    labelled('Repository', extras.repo_name),
    labelled('Directory', extras.repo_directory),
    labelled('Date', extras.date),
    extras.repo_instructions,
    extras.additional_agent_instructions,
    extras.conversation_instructions,
    ...listIn(extras.microagent_knowledge).map((one) => fieldsIn(one).content),
  ];
  return textParts(texts.filter(stringIn).join('\n\n'));
}

function outcomeOf(event: Fields, extras: Fields): { parts: Part[]; isError: boolean } {
  const content = stringAt(event.content, '.content');
  const failure = (text: string): { parts: Part[]; isError: boolean } => ({
    parts: textParts(text),
    isError: true,
  });
  switch (event.observation) {
    case 'run': {
      const metadata = fieldsIn(extras.metadata);
      const exitCode = metadata.exit_code ?? extras.exit_code;
      const parts = textParts(commandOutput(content, metadata, exitCode));
      return { parts, isError: typeof exitCode === 'number' && exitCode > 0 };
    }
    case 'error':
      return failure(`${content}\n[Error occurred in processing last action]`);
    case 'user_rejected':
      return failure(`OBSERVATION:\n${content}\n[Last action has been rejected by the user]`);
    case 'delegate':
      return { parts: textParts(fieldsIn(extras.outputs).content ?? content), isError: false };
    case 'recall':
      return { parts: recalled(extras), isError: false };
    default: {
      // A notebook's plots are also embedded in the text as base64, which is removed here.
      const text = content.replace(/(!\[image\]\(data:image\/png;base64,)[\w+/=]+/g, '$1 ...');
      const parts = [...textParts(text), ...imagesIn(extras.image_urls)];
      return { parts, isError: extras.error === true };
    }
  }
}

function observationView(event: Fields): MessageView | undefined {
  const extras = fieldsIn(event.extras);
  if (UNSENT_OBSERVATIONS.has(event.observation) || extras.hidden === true) return undefined;
  const { parts, isError } = outcomeOf(event, extras);
  const answersAgent = event.source === 'agent' && typeof event.cause === 'number';
  const id = callIdOf(event) ?? (answersAgent ? idOfEvent(event.cause) : undefined);
  if (id !== undefined)
    return { role: 'tool', parts: [{ type: 'result', ids: [id], isError, parts }] };
  const isUsersCommand = event.observation === 'run';
  const label = isUsersCommand ? textParts('Observed result of command executed by user:') : [];
  return outputWithoutCall([...label, ...parts]);
}

/** Converts an OpenHands event to a message. Compaction ("condensation") events are read by `condensationView` instead. */
export function eventView(value: unknown): MessageView | undefined {
  const event = objectAt(value, '');
  stringAt(event.source, '.source');
  if (typeof event.action !== 'string' && typeof event.observation !== 'string')
    throw new FormatMismatch('.action', 'is missing, and so is observation');
  const messageView = typeof event.action === 'string' ? actionView(event) : observationView(event);
  return messageView && messageView.parts.length > 0 ? messageView : undefined;
}
