import { PassThrough, type Readable } from 'node:stream';
import {
  isJSONRPCNotification,
  isJSONRPCRequest,
  type JSONRPCMessage,
} from '@modelcontextprotocol/server';
import { serveStdio, StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { createMcpServer } from './server.js';
import type { Host } from './tool.js';

/** The SDK's transport closes as soon as its input ends, which drops the calls that are under way. */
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
    // The line feed completes a last message that lacks one.
    const end = (): void => void this.relay.end('\n');
    this.input.once('end', end).once('error', end).pipe(this.relay, { end: false });
  }

  override async send(message: JSONRPCMessage): Promise<void> {
    await super.send(message);
    if ('method' in message) return;
    this.unanswered.delete(message.id);
    if (this.relay.readableEnded) await this.close();
  }

  /** Once the input has ended, this takes effect only when every call has its answer. */
  override async close(): Promise<void> {
    if (!this.relay.readableEnded || this.unanswered.size === 0) await super.close();
  }

  private track(message: JSONRPCMessage): void {
    // A subscription has no answer for as long as the connection lasts.
    if (isJSONRPCRequest(message) && message.method !== 'subscriptions/listen')
      this.unanswered.add(message.id);
    if (isJSONRPCNotification(message) && message.method === 'notifications/cancelled')
      this.unanswered.delete(message.params?.requestId);
  }
}

/** Resolves when standard input has ended, and the calls in it have been answered. */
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
