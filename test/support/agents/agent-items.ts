// Builds conversation items in the shapes that the OpenAI Agents SDK uses.

import { PNG } from '../messages.js';

export const asked = (content) => ({ type: 'message', role: 'user', content });

export const said = (text) => ({
  type: 'message',
  role: 'assistant',
  status: 'completed',
  content: [{ type: 'output_text', text }],
});

export const called = (callId, input = '{}') => ({
  type: 'function_call',
  callId,
  name: 'look',
  arguments: input,
});

export const answered = (callId, output = 'seen') => ({
  type: 'function_call_result',
  callId,
  name: 'look',
  status: 'completed',
  output,
});

export const thought = (text) => ({ type: 'reasoning', content: [{ type: 'input_text', text }] });

export const sealed = (encrypted_content) => ({ type: 'compaction', encrypted_content });

const status = 'completed';
const pixels = () => new Uint8Array(Buffer.from(PNG, 'base64'));
const exited = (exitCode, stdout, stderr) => ({
  stdout,
  stderr,
  outcome: { type: 'exit', exitCode },
});

/** A conversation with each kind of item that the SDK has. */
export const everyKind = () => [
  { role: 'system', content: 'Be brief.' },
  sealed('sealed'),
  asked([
    { type: 'input_text', text: 'Why is the upload slow?' },
    { type: 'input_image', image: `data:image/png;base64,${PNG}` },
    { type: 'input_image', image: { id: 'file-1' } },
    { type: 'input_file', file: 'JVBERi0x', filename: 'trace.pdf' },
    { type: 'audio', audio: 'AAAA', format: 'wav' },
  ]),
  { ...thought('Look first.'), id: 'rs_1', providerData: { encrypted_content: 'secret' } },
  called('a', '{"path":"upload.ts"}'),
  called('b'),
  answered('a', { type: 'text', text: 'It reads one byte at a time.' }),
  answered('b', { type: 'image', image: { data: pixels(), mediaType: 'image/png' } }),
  { type: 'shell_call', callId: 'c', action: { commands: ['npm test'] } },
  { type: 'shell_call_output', callId: 'c', output: [exited(1, '', '1 test failed')] },
  { type: 'computer_call', callId: 'd', status, action: { type: 'screenshot' } },
  { type: 'computer_call_result', callId: 'd', output: { type: 'computer_screenshot', data: PNG } },
  {
    type: 'apply_patch_call',
    callId: 'e',
    status,
    operation: { type: 'update_file', path: 'upload.ts', diff: '-1\n+65536' },
  },
  { type: 'apply_patch_call_output', callId: 'e', status },
  { type: 'program', callId: 'f', code: 'return 1', fingerprint: 'x' },
  { type: 'program_output', callId: 'f', status, output: '1' },
  { type: 'tool_search_call', arguments: {}, providerData: { call_id: 'g', execution: 'client' } },
  { type: 'tool_search_output', tools: [], providerData: { call_id: 'g', execution: 'client' } },
  { type: 'hosted_tool_call', name: 'web_search_call', status },
  { type: 'unknown', providerData: { type: 'teleport_call' } },
  { ...said('The buffer was too small.'), id: 'msg_1', phase: 'final_answer' },
];
