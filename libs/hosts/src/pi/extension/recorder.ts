// Reports the events of one pi session to the hook process. Each session gets a new instance of the extension.

import { setTimeout as sleep } from 'node:timers/promises';
import type { HookProcess } from '../../kit/plugin/hook-process.js';
import type { Reply, Request, ToolCall } from '../../kit/protocol.js';
import type { Context, Pi } from './api.js';
import { selectedModel } from './models.js';
import { show } from './output.js';

/** How long pi waits for the store at most, before the first prompt and at the end of a session. */
const MAX_WAIT_MS = 8000;

const TOO_SLOW: Reply = {
  text: 'Not saved yet: the store is slow. Anabranch goes on in the background.',
  failed: true,
};

export class Recorder {
  /** Texts to give to the model with the next prompt. */
  private readonly pendingContext: string[] = [];
  /** Notices that arrived after the session began to end. `end` returns them. */
  private readonly lateNotices = new Set<string>();
  private starting: Promise<void> | undefined;
  private isSyncing = false;
  private needsSync = false;
  private hasEnded = false;
  /** The error of the last sync, if it failed. Kept so that the same error is not shown after every turn. */
  private lastError: string | undefined;
  private isSlow = false;

  constructor(
    private readonly pi: Pi,
    private readonly hook: HookProcess,
    readonly context: Context,
  ) {}

  /** Reports a new conversation. The reply lists unfinished work, which the model gets with the first prompt. */
  start(): void {
    this.starting = this.report('start');
  }

  /** Stores the new lines in the background. While the store is slow, at most one request waits. */
  sync(): void {
    this.needsSync = true;
    if (!this.isSyncing) void this.syncUntilCurrent();
  }

  async command(line: string, summary?: Request['summary']): Promise<Reply> {
    // A pending sync is not needed, because a command stores the new lines too.
    this.needsSync = false;
    const reply = await this.send({ event: 'command', line, summary });
    if (reply.context !== undefined) this.pendingContext.push(reply.context);
    return reply;
  }

  callTool(tool: ToolCall): Promise<Reply> {
    return this.send({ event: 'tool', tool });
  }

  async takeContext(): Promise<string> {
    if (this.starting) await this.waitBriefly(this.starting);
    this.starting = undefined;
    return this.pendingContext.splice(0).join('\n\n');
  }

  /** Sends the session's last request, and returns the notices that the user has not seen yet. */
  async end(event: 'turn' | 'exit'): Promise<Reply> {
    this.hasEnded = true;
    const sent = this.send({ event });
    if (this.lastError !== undefined) return { text: '' };
    const { text, failed } = (await this.waitBriefly(sent)) ?? TOO_SLOW;
    return { text: [...this.lateNotices.add(text)].filter(Boolean).join('\n'), failed };
  }

  private async syncUntilCurrent(): Promise<void> {
    this.isSyncing = true;
    while (this.needsSync && !this.hasEnded) {
      this.needsSync = false;
      await this.report('turn');
    }
    this.isSyncing = false;
  }

  /** Never rejects, because an unhandled rejection would crash pi. */
  private async report(event: 'start' | 'turn'): Promise<void> {
    try {
      const { text, failed, context } = await this.send({ event });
      this.isSlow = false;
      if (this.hasEnded) {
        if (!failed && event === 'turn') this.lateNotices.add(text);
        return;
      }
      if (context !== undefined) this.pendingContext.push(context);
      if (!failed) {
        const recovery = this.lastError === undefined ? [] : ['Anabranch is saving again.'];
        show(this.context, [...recovery, text].join('\n').trim());
      } else if (text !== this.lastError) show(this.context, text, 'warning');
      this.lastError = failed && text;
    } catch {
      // A program that embeds pi has closed the session, so nothing can be shown. Unsaved messages are stored later.
    }
  }

  /** Waits for `work`, or returns undefined after a timeout. While that work is still pending, later calls do not wait. */
  private async waitBriefly<Value>(work: Promise<Value>): Promise<Value | undefined> {
    if (this.isSlow) return undefined;
    this.isSlow = true;
    const done = work.finally(() => (this.isSlow = false));
    return Promise.race([done, sleep(MAX_WAIT_MS, undefined, { ref: false })]);
  }

  private send(fields: Pick<Request, 'event' | 'line' | 'summary' | 'tool'>): Promise<Reply> {
    const { pi, context } = this;
    const { sessionManager: session, cwd } = context;
    const usage = context.getContextUsage();
    const request: Request = {
      ...fields,
      transcriptPath: session.getSessionFile() ?? '',
      folder: cwd,
      model: selectedModel(pi, context),
      contextWindow: usage?.contextWindow,
      usedTokens: usage?.tokens ?? undefined,
      details: { sessionId: session.getSessionId(), sessionFolder: session.getSessionDir() },
    };
    return this.hook.send(request);
  }
}
