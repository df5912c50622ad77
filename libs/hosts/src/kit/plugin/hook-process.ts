// Lets a plugin inside a host's Node.js process talk to the hook process. The work is done in that separate process so
// that a fault in it cannot crash the host. Files in this folder import only Node's built-in modules.

import { spawn, type ChildProcessByStdio } from 'node:child_process';
import type { Socket } from 'node:net';
import { createInterface } from 'node:readline';
import type { Readable, Writable } from 'node:stream';
import type { Reply } from '../protocol.js';

const TIMEOUT_MS = 600_000;

type Child = ChildProcessByStdio<Writable, Readable, null>;

const failure = (text: string): Reply => ({ text, failed: true });

/** Starts `anabranch HOST hook` at the first request, and restarts it if it has exited. */
export class HookProcess {
  private child: Child | undefined;
  private lastId = 0;
  private readonly waiting = new Map<number, { child: Child; settle: (reply: Reply) => void }>();

  constructor(
    private readonly command: readonly string[],
    private readonly variables: Readonly<Record<string, string | undefined>> = {},
  ) {}

  /** Never rejects. After a timeout it returns a failed reply, though the hook process may still finish the work. */
  send<More extends object = object>(
    request: object,
    timeoutMs = TIMEOUT_MS,
  ): Promise<Reply & Partial<More>> {
    return new Promise((resolve) => {
      const id = ++this.lastId;
      const child = (this.child ??= this.start());
      const settle = (reply: Reply): void => {
        clearTimeout(timer);
        this.waiting.delete(id);
        resolve(reply as Reply & Partial<More>);
      };
      const timer = setTimeout(settle, timeoutMs, failure('Anabranch has not answered in time.'));
      this.waiting.set(id, { child, settle });
      child.stdin.write(`${JSON.stringify({ pid: process.pid, ...request, id })}\n`);
    });
  }

  /** Stops waiting for replies. The hook process finishes the requests that it has, even after the host exits. */
  close(): void {
    for (const { settle } of this.waiting.values()) settle({ text: '' });
    this.child?.stdin.end();
    this.child = undefined;
  }

  private start(): Child {
    const [program = '', ...args] = this.command;
    const child = spawn(program, args, {
      env: { ...process.env, ...this.variables },
      stdio: ['pipe', 'pipe', 'ignore'],
      // Ctrl-C in the host's terminal must not stop the last turn from being stored.
      detached: true,
      windowsHide: true,
    });
    const ended = (): void => {
      if (this.child === child) this.child = undefined;
      const text = `Anabranch could not run, or has crashed. If you have moved it or Node.js, run "anabranch ${args.at(-2) ?? ''} install" again.`;
      for (const one of this.waiting.values()) if (one.child === child) one.settle(failure(text));
    };
    child.on('error', ended).on('close', ended);
    child.stdin.on('error', () => undefined);
    createInterface(child.stdout).on('line', (line) => this.receive(line));
    // The child must not keep the host's process alive. Only the timer of an unanswered request does that.
    for (const handle of [child, child.stdin as Socket, child.stdout as Socket]) handle.unref();
    return child;
  }

  private receive(line: string): void {
    try {
      const { id, ...reply } = JSON.parse(line) as Reply & { id: number };
      this.waiting.get(id)?.settle(reply);
    } catch {
      // The line was cut short by a crash. Its request fails when the child's `close` event arrives.
    }
  }
}
