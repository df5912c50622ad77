// Transcripts that are recognised but cannot be imported. Naming the tool is more helpful than "not a transcript", and
// stops a file that resembles a supported format from being misread as that format.

import { fieldsIn, listIn, objectsIn, stringIn, type Fields } from '../core/fields.js';
import { logCodecOf } from '../read/detection.js';

export interface Unsupported {
  /** The words that complete the error message "The file is …". */
  readonly what: string;
  /** What the user can do instead, as a sentence. */
  readonly advice?: string;
  /** Set for a file that a supported agent keeps beside its transcripts. Importing a folder skips such a file. */
  readonly isSideFile?: true;
  /** Matches the first bytes of a text file. */
  readonly opening?: RegExp;
  /** Recognises a JSON document, the first elements of an array, or the first records of JSON Lines. */
  readonly json?: (records: readonly Fields[]) => boolean;
  /** Recognises a SQLite database by these table names. */
  readonly tables?: readonly string[];
}

const has = (value: unknown, ...names: string[]): boolean =>
  names.every((name) => name in fieldsIn(value));

const someHas = (list: unknown, ...names: string[]): boolean =>
  listIn(list).some((element) => has(element, ...names));

const anyRecord =
  (matches: (record: Fields) => boolean) =>
  (records: readonly Fields[]): boolean =>
    records.some(matches);

const matches = (pattern: RegExp, value: unknown): boolean => pattern.test(stringIn(value) ?? '');

/** Whether a line from the Droid agent has only text. A session of such lines can be imported as a pi transcript. */
const isPlainText = ({ type, message }: Fields): boolean =>
  type !== 'compaction_state' &&
  listIn(fieldsIn(message).content).every((block) => fieldsIn(block).type === 'text');

/** Whether this is Claude Code's stream output that cannot be imported, because it lacks the prompts or includes sub-agents. */
function isPartialStream(records: readonly Fields[]): boolean {
  const isStream = records.some(
    (record) =>
      has(record, 'session_id') &&
      !has(record, 'parentUuid') &&
      (has(record, 'subtype', 'mcp_servers') || has(record, 'parent_tool_use_id')),
  );
  const messages = records.filter(({ type }) => type === 'user' || type === 'assistant');
  const hasSubAgent = messages.some((record) => typeof record.parent_tool_use_id === 'string');
  return isStream && (messages[0]?.type !== 'user' || hasSubAgent);
}

export const UNSUPPORTED: readonly Unsupported[] = [
  { what: 'a chat history of Aider', opening: /^\s*# aider chat started at/ },
  {
    what: 'a thread of Amp',
    // A thread without tool results is a valid list of Anthropic messages, so it is not refused.
    json: anyRecord(
      (thread) =>
        has(thread, 'v') &&
        listIn(thread.messages).some((one) => someHas(fieldsIn(one).content, 'toolUseID')),
    ),
  },
  {
    what: 'a transcript of Antigravity',
    json: anyRecord(
      (step) => has(step, 'step_index', 'source', 'type', 'status') && !has(step, 'role'),
    ),
  },
  {
    what: "Claude Code's history of prompts",
    advice: 'Its conversations are in the folder "projects" beside it.',
    isSideFile: true,
    json: anyRecord((record) => has(record, 'display', 'pastedContents', 'project')),
  },
  {
    what: 'the output of "claude --print --output-format stream-json"',
    advice:
      "It lacks the prompts, or mixes in sub-agents. Import the session's log from ~/.claude/projects.",
    json: isPartialStream,
  },
  {
    what: "Codex's history of prompts",
    advice: 'Its conversations are in the folder "sessions" beside it.',
    isSideFile: true,
    json: anyRecord((record) => Object.keys(record).sort().join() === 'session_id,text,ts'),
  },
  {
    what: 'the output of "codex exec --json"',
    advice: "It lacks the prompts. Import the thread's rollout from ~/.codex/sessions.",
    json: anyRecord((event) => event.type === 'thread.started' && has(event, 'thread_id')),
  },
  {
    what: 'a session of Continue',
    json: anyRecord(
      (session) => has(session, 'sessionId') && someHas(session.history, 'message', 'contextItems'),
    ),
  },
  {
    what: "a session from Copilot CLI's older history-session-state folder",
    advice: 'Import its "chatMessages" as a list of messages.',
    json: anyRecord((session) => has(session, 'sessionId', 'chatMessages')),
  },
  { what: "Cursor's database", tables: ['cursorDiskKV', 'ItemTable'] },
  { what: "a chat of Cursor's command line", tables: ['blobs', 'meta'] },
  {
    what: 'an agent transcript of Cursor',
    opening: /^user:\s*\n\s*<user_query>/,
    json: anyRecord(
      (line) =>
        matches(/^(user|assistant)$/, line.role) &&
        has(line.message, 'content') &&
        !has(line, 'content') &&
        !has(line, 'type'),
    ),
  },
  {
    what: 'a session of Factory Droid',
    json: (records) =>
      records[0]?.type === 'session_start' &&
      has(records[0], 'id', 'title') &&
      !records.every(isPlainText),
  },
  {
    what: 'the output of "droid exec --output-format stream-json"',
    json: anyRecord(
      (event) => event.type === 'message' && has(event, 'session_id', 'role', 'text'),
    ),
  },
  {
    what: 'the output of "gemini --output-format stream-json"',
    advice: "Import the session's file from ~/.gemini/tmp.",
    json: (events) =>
      events[0]?.type === 'init' &&
      has(events[0], 'session_id') &&
      events.some((event) => event.delta === true || has(event, 'tool_name', 'tool_id')),
  },
  {
    what: 'a session of Goose',
    tables: ['sessions', 'messages', 'usage_ledger'],
    // Goose's older logs are valid lists of messages unless they contain a tool call.
    json: anyRecord(
      (record) =>
        someHas(record.conversation, 'role', 'created') ||
        [record, ...listIn(record.messages)].some((message) =>
          someHas(fieldsIn(message).content, 'type', 'id', 'toolCall'),
        ),
    ),
  },
  {
    what: 'a chat history of Grok',
    json: (lines) =>
      lines[0]?.type === 'system' &&
      has(lines[0], 'content') &&
      lines.some((line) => line.type === 'user' && has(line, 'content') && !has(line, 'role')),
  },
  {
    what: 'a log of iFlow',
    // iFlow's lines look like Claude Code's, but their parent ids mean something else.
    json: anyRecord(
      (line) =>
        has(line, 'parentUuid') &&
        matches(/^session-/, line.sessionId) &&
        matches(/^response-\d+-tool-call/, fieldsIn(line.message).id),
    ),
  },
  {
    what: 'an evaluation log of Inspect',
    advice: 'Save the "messages" of a sample as a list in the format of an API, and import that.',
    json: anyRecord((log) => has(log, 'version', 'status') && has(log.eval, 'task', 'model')),
  },
  {
    what: 'a session of Kimi',
    json: anyRecord(
      (line) =>
        matches(/^_(checkpoint|usage|system_prompt)$/, line.role) ||
        (line.type === 'metadata' && has(line, 'protocol_version')),
    ),
  },
  { what: "Kiro's database", tables: ['conversations_v2'] },
  {
    what: 'an export of LibreChat',
    json: anyRecord(
      (chat) =>
        has(chat, 'conversationId') &&
        someHas(chat.messages ?? chat.messagesTree, 'isCreatedByUser'),
    ),
  },
  {
    what: 'an export of Open WebUI',
    json: anyRecord(({ chat }) => has(fieldsIn(chat).history, 'messages', 'currentId')),
  },
  {
    what: 'a piece of an opencode session, from its older storage folder or from "opencode run"',
    advice: 'Import opencode.db, or the output of "opencode export".',
    json: anyRecord(
      (piece) =>
        typeof piece.sessionID === 'string' &&
        !has(piece, 'role', 'content') &&
        ['messageID', 'part', 'time'].some((name) => name in piece),
    ),
  },
  {
    what: 'a single event of OpenHands',
    advice: "Join the events into one list, as in: jq -s 'sort_by(.id)' events/*.json",
    json: ([event, ...more]) =>
      more.length === 0 &&
      (has(event, 'id', 'source', 'action', 'args') ||
        has(event, 'id', 'source', 'observation', 'extras')),
  },
  {
    what: 'from the OpenHands SDK (OpenHands 1 and later)',
    json: anyRecord(
      (event) =>
        has(event, 'id', 'source') &&
        matches(/^(SystemPrompt|Message|Action|Observation)Event$/, event.kind),
    ),
  },
  {
    what: 'a log of Qwen Code',
    json: anyRecord(
      (line) => has(line, 'uuid', 'parentUuid') && has(line.message, 'role', 'parts'),
    ),
  },
  {
    what: 'a chat of GitHub Copilot in VS Code',
    json: anyRecord(
      (chat) =>
        (has(chat, 'responderUsername') && someHas(chat.requests, 'message', 'response')) ||
        (chat.kind === 0 && has(chat.v, 'sessionId', 'requests')),
    ),
  },
  { what: "Warp's database", tables: ['agent_conversations', 'ai_queries'] },
  {
    what: "a list of contents for Gemini's API",
    json: (records) =>
      !records.some(logCodecOf) &&
      records
        .flatMap((record) => [record, ...objectsIn(record.contents)])
        .some((content) => content.role === 'model' && has(content, 'parts')),
  },
];
