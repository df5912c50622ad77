import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { afterEach } from '@jest/globals';
import { inCheckout } from './folders.js';

export const COMMAND = inCheckout('dist/apps/cli/src/main.js');

const open = [];
afterEach(() => Promise.all(open.splice(0).map((client) => client.close())));

export function partsOf(text) {
  const [says, , json] = text.split('\n');
  return { says, data: json && JSON.parse(json) };
}

/** Connects the real MCP client. `mode` is `legacy` for the handshake of 2025, or `auto` for the latest protocol. */
async function connect(transport, mode = 'legacy') {
  const client = new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode } });
  open.push(client);
  await client.connect(transport);
  const call = async (name, input = {}) => {
    const { content, isError = false } = await client.callTool({ name, arguments: input });
    return { text: content[0].text, isError, ...partsOf(content[0].text) };
  };
  const succeed = async (name, input) => {
    const { isError, text, data } = await call(name, input);
    if (isError) throw new Error(text);
    return data;
  };
  return { client, call, succeed };
}

export function overHttp(url, { query = {}, headers, mode, fetch } = {}) {
  const address = new URL(`${url}/mcp?${new URLSearchParams(query)}`);
  const options = { requestInit: { headers }, fetch };
  return connect(new StreamableHTTPClientTransport(address, options), mode);
}

export function overStdio(args, { env, mode } = {}) {
  const command = { command: process.execPath, args: [COMMAND, 'mcp', ...args], env };
  return connect(new StdioClientTransport(command), mode);
}
