// A client for Codex's app server: either the shared server that runs the terminal's threads, or a private one.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fieldsIn, type Fields } from '#formats';
import { recordIn } from '../kit/mirror/log-file.js';

const TIMEOUT_MS = 60_000;

export class AppServer {
  private lastId = 0;
  private readonly waiting = new Map<unknown, (answer: Fields) => void>();
  private endedBecause: string | undefined;

  private constructor(
    private readonly send: (text: string) => void,
    readonly close: () => Promise<void>,
  ) {}

  /** Connects to the shared server. Rejects if none is running for this CODEX_HOME. */
  static async shared(home: string): Promise<AppServer> {
    // The symlink is resolved because its own path may exceed the length limit for a socket path.
    const socketPath = await realpath(join(home, 'app-server-control', 'app-server-control.sock'));
    const { Agent, WebSocket } = await import('undici');
    const dispatcher = new Agent({ connect: { socketPath }, headersTimeout: TIMEOUT_MS });
    const socket = new WebSocket('ws://localhost/', { dispatcher });
    const server = new AppServer(
      (text) => socket.send(text),
      () => (socket.close(), dispatcher.destroy()),
    );
    socket.onmessage = ({ data }) => server.receive(String(data));
    await new Promise((resolve, reject) => {
      socket.onopen = resolve;
      socket.onerror = socket.onclose = () => reject(new Error(server.end('it has hung up')));
    });
    return server.initialized();
  }

  static start(home: string, program = 'codex'): Promise<AppServer> {
    const child = spawn(program, ['app-server'], {
      cwd: home,
      env: { ...process.env, CODEX_HOME: home },
      // On Windows, npm installs the command as a script.
      shell: process.platform === 'win32',
    });
    let lastError = '';
    const ended = once(child, 'close').then(
      () => server.end(lastError || 'it has ended'),
      () => server.end('"codex" is not on the PATH'),
    );
    const server: AppServer = new AppServer(
      (text) => child.stdin.write(`${text}\n`),
      async () => {
        child.stdin.end();
        if (server.waiting.size > 0) child.kill();
        await ended;
      },
    );
    child.stdin.on('error', () => undefined);
    createInterface(child.stdout).on('line', (line) => server.receive(line));
    createInterface(child.stderr).on('line', (line) => {
      if (line.startsWith('Error')) lastError = line;
    });
    return server.initialized();
  }

  call(method: string, params: object): Promise<Fields> {
    if (this.endedBecause !== undefined) return Promise.reject(new Error(this.endedBecause));
    return new Promise((resolve, reject) => {
      const id = ++this.lastId;
      const timer = setTimeout(reject, TIMEOUT_MS, new Error(`no answer to ${method}`));
      this.waiting.set(id, ({ result, error }) => {
        clearTimeout(timer);
        this.waiting.delete(id);
        if (error) reject(new Error(String(fieldsIn(error).message)));
        else resolve(fieldsIn(result));
      });
      this.send(JSON.stringify({ id, method, params }));
    });
  }

  private async initialized(): Promise<this> {
    const clientInfo = { name: 'anabranch', version: '1' };
    try {
      await this.call('initialize', { clientInfo, capabilities: { experimentalApi: true } });
      return this;
    } catch (error) {
      await this.close();
      throw error;
    }
  }

  private receive(text: string): void {
    const message = recordIn(text) ?? {};
    // A message with a `method` is a request from the server, and its id is not one of this client's.
    if (!('method' in message)) this.waiting.get(message.id)?.(message);
  }

  private end(message: string): string {
    for (const settle of this.waiting.values()) settle({ error: { message } });
    return (this.endedBecause = message);
  }
}
