import { PassThrough, type Readable } from 'node:stream';
import {
  isJSONRPCNotification,
  isJSONRPCRequest,
  type JSONRPCMessage,
} from '@modelcontextprotocol/server';
import { serveStdio, StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { createMcpServer } from './server.js';
import type { Host } from './tool.js';

/** Answers the calls in progress before it closes. The SDK's own transport drops them as soon as its input ends. */
class DrainingTransport extends StdioServerTransport {
  private readonly unanswered = new Set<unknown>();

  constructor(
    private readonly input: Readable,
    private readonly relay = new PassThrough(),
  ) {
    super(relay);
  }

  override async start(): Promise<void> {
    const { onmessage } = this;
    this.onmessage = (message) => {
      this.track(message);
      onmessage?.(message);
    };
    await super.start();
    // The line feed ends a last message that was sent without one.
    const end = (): void => void this.relay.end('\n');
    this.input.once('end', end).once('error', end).pipe(this.relay, { end: false });
  }

  override async send(message: JSONRPCMessage): Promise<void> {
    await super.send(message);
    if ('method' in message) return;
    this.unanswered.delete(message.id);
    if (this.relay.readableEnded) await this.close();
  }

  /** After the input has ended, closing is put off until every call has been answered. */
  override async close(): Promise<void> {
    if (!this.relay.readableEnded || this.unanswered.size === 0) await super.close();
  }

  private track(message: JSONRPCMessage): void {
    // A subscription is never answered while the connection lasts, so it must not delay closing.
    if (isJSONRPCRequest(message) && message.method !== 'subscriptions/listen')
      this.unanswered.add(message.id);
    if (isJSONRPCNotification(message) && message.method === 'notifications/cancelled')
      this.unanswered.delete(message.params?.requestId);
  }
}

/** Serves MCP on standard input and output. Resolves when the input has ended and its calls have been answered. */
export function serveOnStdio(host: Host, onerror: (error: Error) => void): Promise<void> {
  const transport = new DrainingTransport(process.stdin);
  serveStdio(() => createMcpServer(host), { transport, onerror });
  const { onclose } = transport;
  return new Promise((resolve) => {
    transport.onclose = () => {
      onclose?.();
      resolve();
    };
  });
}
