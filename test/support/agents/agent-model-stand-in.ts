// A stand-in for an agent's model. It gives the replies that a test has scripted, and records each request.

import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

/** The variables that point each client at the stand-in, and turn off its telemetry and updates. */
const variablesFor = (url) => ({
  ANTHROPIC_BASE_URL: url,
  ANTHROPIC_API_KEY: 'dummy-key',
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  DISABLE_TELEMETRY: '1',
  DISABLE_AUTOUPDATER: '1',
  OPENAI_BASE_URL: `${url}/v1`,
  OPENAI_API_KEY: 'dummy-key',
  OPENAI_AGENTS_DISABLE_TRACING: '1',
  LANGSMITH_TRACING: 'false',
});

const named = (events) => events.map((event) => [event.type, event]);

function anthropic({ text, thinking, call, inputTokens = 100 }, id, model) {
  const content = [
    thinking && { type: 'thinking', thinking, signature: `signed-${id}` },
    text && { type: 'text', text },
    call && { type: 'tool_use', id: `toolu_${id}`, ...call },
  ].filter(Boolean);
  const usage = { input_tokens: inputTokens, output_tokens: 10 };
  const stop_reason = call ? 'tool_use' : 'end_turn';
  const whole = {
    type: 'message',
    id: `msg_${id}`,
    role: 'assistant',
    model,
    content,
    stop_reason,
    usage,
  };
  const piecesOf = (block) =>
    ({
      text: [{ text: '' }, { type: 'text_delta', text }],
      thinking: [
        { thinking: '', signature: '' },
        { type: 'thinking_delta', thinking },
        { type: 'signature_delta', signature: block.signature },
      ],
      tool_use: [
        { input: {} },
        { type: 'input_json_delta', partial_json: JSON.stringify(block.input) },
      ],
    })[block.type];
  const blocks = content.flatMap((block, index) => {
    const [empty, ...deltas] = piecesOf(block);
    return [
      { type: 'content_block_start', index, content_block: { ...block, ...empty } },
      ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
      { type: 'content_block_stop', index },
    ];
  });
  const events = named([
    { type: 'message_start', message: { ...whole, content: [], stop_reason: null } },
    ...blocks,
    { type: 'message_delta', delta: { stop_reason }, usage },
    { type: 'message_stop' },
  ]);
  return { whole, events };
}

function chat({ text = null, call, inputTokens = 100 }, id, model) {
  const tool_calls = call && [
    {
      id: `call_${id}`,
      type: 'function',
      function: { name: call.name, arguments: JSON.stringify(call.input) },
    },
  ];
  const message = { role: 'assistant', content: text, tool_calls };
  // A tool call has an `index` only in the chunks of a stream.
  const delta = { ...message, tool_calls: tool_calls?.map((one, index) => ({ index, ...one })) };
  const choice = { index: 0, finish_reason: call ? 'tool_calls' : 'stop' };
  const usage = {
    prompt_tokens: inputTokens,
    completion_tokens: 10,
    total_tokens: inputTokens + 10,
  };
  const head = { id: `chat_${id}`, created: 0, model, usage };
  return {
    whole: { ...head, object: 'chat.completion', choices: [{ ...choice, message }] },
    events: [
      [undefined, { ...head, object: 'chat.completion.chunk', choices: [{ ...choice, delta }] }],
      [undefined, '[DONE]'],
    ],
  };
}

function responses({ text, thinking, call, customCall, inputTokens = 100 }, id, model) {
  const status = 'completed';
  const output = [
    thinking && {
      type: 'reasoning',
      id: `rs_${id}`,
      summary: [{ type: 'summary_text', text: thinking }],
      encrypted_content: `sealed-${id}`,
    },
    text && {
      type: 'message',
      id: `msg_${id}`,
      role: 'assistant',
      status,
      content: [{ type: 'output_text', text, annotations: [] }],
    },
    call && {
      type: 'function_call',
      id: `fc_${id}`,
      call_id: `call_${id}`,
      status,
      namespace: call.namespace,
      name: call.name,
      arguments: JSON.stringify(call.input),
    },
    customCall && {
      type: 'custom_tool_call',
      id: `ctc_${id}`,
      call_id: `call_${id}`,
      status,
      ...customCall,
    },
  ].filter(Boolean);
  const usage = { input_tokens: inputTokens, output_tokens: 10, total_tokens: inputTokens + 10 };
  const whole = {
    id: `resp_${id}`,
    object: 'response',
    created_at: 0,
    status,
    model,
    output,
    usage,
  };
  const events = named([
    { type: 'response.created', response: { ...whole, status: 'in_progress', output: [] } },
    ...output.map((item, output_index) => ({
      type: 'response.output_item.done',
      output_index,
      item,
    })),
    { type: 'response.completed', response: whole },
  ]);
  return { whole, events };
}

const PROTOCOLS = {
  '/v1/messages': anthropic,
  '/v1/chat/completions': chat,
  '/v1/responses': responses,
};

/**
 * Each request gets the next reply in `script` or, if that is empty, the result of `respond(body)`. A reply
 * is a string or `{ text, thinking, call: { name, input }, inputTokens }`, where `inputTokens` is the usage to
 * report. For the Responses API, a reply may also have a `customCall`: a call whose input is free text.
 */
export async function startAgentModelStandIn() {
  const standIn = { requests: [], script: [], respond: () => `reply ${standIn.requests.length}` };
  const server = createServer(async (request, response) => {
    const protocol = PROTOCOLS[request.url.split('?')[0]];
    const body = await json(request).catch(() => undefined);
    if (!protocol || !body) return response.writeHead(404).end('{}');

    const id = standIn.requests.push(body);
    const reply = standIn.script.shift() ?? (await standIn.respond(body));
    const { whole, events } = protocol(
      typeof reply === 'string' ? { text: reply } : reply,
      id,
      body.model,
    );
    if (!body.stream)
      return response
        .writeHead(200, { 'content-type': 'application/json' })
        .end(JSON.stringify(whole));
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const [name, data] of events)
      response.write(
        `${name ? `event: ${name}\n` : ''}data: ${typeof data === 'string' ? data : JSON.stringify(data)}\n\n`,
      );
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  const close = () => (server.closeAllConnections(), server.close());
  return Object.assign(standIn, { url, variables: variablesFor(url), close });
}
