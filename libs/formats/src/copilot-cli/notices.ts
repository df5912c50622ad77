// Finds a session's title, and warns of content that Copilot CLI would send to its model but that an import lacks.

import { quote } from '#domain';
import { fieldsIn, stringIn, type Fields } from '../core/fields.js';
import type { Notices } from '../core/log.js';
import { lacksAttachment } from './attachments.js';
import { hasSummary, isFromSubAgent, isSystemPrompt } from './events.js';
import { READERS } from './view.js';

/** Event types whose `content` is either sent in another event or not sent to the model at all. */
const UNSENT_CONTENT = /^(assistant\.(reasoning|fusion_)|skill\.invoked|session\.fusion_)/;

function warningOf({ type, ephemeral }: Fields, data: Fields): string | undefined {
  switch (type) {
    case 'user.message':
    case 'tool.execution_complete':
      return lacksAttachment(data)
        ? 'Copilot CLI keeps some attachments, such as images, outside their messages. The context lacks their content.'
        : undefined;
    case 'session.compaction_complete':
      return hasSummary(data)
        ? 'Beside its summary, Copilot CLI repeats the earlier prompts and the skills in use. The context has only the summary.'
        : undefined;
    case 'system.message':
      return isSystemPrompt(data)
        ? undefined
        : 'Copilot CLI puts the latest developer or named system message ahead of the conversation. The context has each where the log has it.';
    case 'session.handoff':
      return data.context
        ? 'The session was handed over from elsewhere, with notes for the model that the context lacks.'
        : undefined;
    case 'session.import_legacy':
      return 'The session starts with history in an older format of Copilot CLI, which the context lacks.';
    case 'session.snapshot_rewind':
      return "This recording of events has a rewind, and the context still has what that removed. Import the session's own events.jsonl instead.";
    case 'skill.context_delivered_ref':
      return 'Copilot CLI sends the instructions of a skill that the agent loaded. The context lacks them; they are stored in the skill.invoked event.';
  }
  const name = stringIn(type) ?? '';
  const isKnown = READERS.has(name) || UNSENT_CONTENT.test(name) || ephemeral === true;
  if (isKnown || typeof data.content !== 'string') return undefined;
  return `Events of the unknown type ${quote(name)} have content that may be part of the conversation. The context lacks it.`;
}

export function noticesOf(event: Fields): Notices | undefined {
  if (isFromSubAgent(event)) return undefined;
  const data = fieldsIn(event.data);
  if (event.type === 'session.title_changed') return { title: stringIn(data.title) };
  return { warning: warningOf(event, data) };
}
