// The plugin's side of the exchange with the hook process, and what it remembers of each chat.

import { runCommand } from '../../kit/plugin/ask.js';
import { HookProcess } from '../../kit/plugin/hook-process.js';
import type { Reply } from '../../kit/protocol.js';
import type { Chat } from './chat.js';
import { tellModel } from './private.js';
import type { Details, Refresh } from './protocol.js';

/** How long a prompt waits for the hook process: while that starts, as a rule, and after a failure. */
const WAIT_MS = { starting: 30_000, working: 10_000, failing: 2000 };
const AFTER_TURN_MS = 25_000;
const COMMAND_MS = 120_000;
/** OpenClaw gives a plugin five seconds to stop. */
const STOP_MS = 4000;
const BUSY = 'A turn is still running in this chat. Wait for it or send /stop, and try again.';

export interface Memory {
  chat: Chat;
  /** What the user has not been shown yet. */
  notices: string[];
  /** The failure that the user was told of last, which is not repeated. */
  failure?: string;
  person?: string;
  isRunning?: boolean;
  /** This conversation has been told of unfinished work. */
  wasTold?: boolean;
  /** The last message was one of this plugin's commands. */
  hasRunCommand?: boolean;
  /** What kind of inbound message the chat has just been refreshed for. */
  inbound?: 'command' | 'other';
  /** The running turn chose its model before a load. */
  hasOldModel?: boolean;
  /** For the model, with the running turn. */
  context?: string;
  contextWindow?: number;
  /** The last work that may change the transcript. */
  queue?: Promise<unknown>;
}

const failureOf = (error: unknown, opening: string): Reply => ({
  text: `${opening}: ${error instanceof Error ? error.message : String(error)}`,
  failed: true,
});

/** OpenClaw may not report the end of a run that fails early, so its own status must agree. */
export const isBusy = ({ isRunning, chat }: Memory): boolean =>
  isRunning === true && chat.entry()?.status === 'running';

export class Service {
  /** Without a Gateway, the process ends after one turn. */
  isGateway = false;
  private readonly hook: HookProcess;
  private readonly memories = new Map<string, Memory>();
  private health: keyof typeof WAIT_MS = 'starting';

  constructor(command: readonly string[]) {
    this.hook = new HookProcess(command);
  }

  memoryOf(chat: Chat): Memory {
    const key = `${chat.scope.agentId} ${chat.scope.sessionKey}`;
    const memory = Object.assign(this.memories.get(key) ?? { notices: [] }, { chat });
    this.memories.set(key, memory);
    return memory;
  }

  /** Never rejects. */
  async send(
    memory: Memory,
    fields: object,
    timeoutMs: number,
    more?: Pick<Details, 'person' | 'deadline'>,
  ): Promise<Reply> {
    try {
      const obstacle = isBusy(memory) ? BUSY : undefined;
      const request = await memory.chat.request({ person: memory.person, obstacle, ...more });
      return await this.hook.send({ event: 'turn', ...request, ...fields }, timeoutMs);
    } catch (error) {
      return failureOf(error, 'Anabranch cannot read this chat');
    }
  }

  /** Stores what is new. A chat that `hasEnded` is autosaved and forgotten. */
  async save(memory: Memory, fields: object = {}, hasEnded = false): Promise<void> {
    const event = hasEnded ? 'exit' : 'turn';
    this.note(memory, await this.send(memory, { ...fields, event }, AFTER_TURN_MS));
    const { agentId, sessionKey } = memory.chat.scope;
    if (hasEnded) this.memories.delete(`${agentId} ${sessionKey}`);
  }

  /** Lets the chat catch up with its branch. */
  refresh(memory: Memory, refresh: Refresh): Promise<Reply> {
    const { person } = memory;
    return this.inTurn(memory, async () => {
      const waitMs = WAIT_MS[this.health];
      if (refresh.turnsSince === undefined) await this.loadWaiting(memory);
      const deadline = Date.now() + waitMs * 0.8;
      const answer = await this.send(memory, { refresh }, waitMs, { person, deadline });
      const reply = await this.withLoad(memory, answer);
      // What the user was to be told of the branch is out of date once that is loaded.
      if (reply.load !== undefined) memory.notices = [];
      if (reply.context !== undefined) memory.wasTold = true;
      this.note(memory, reply);
      return reply;
    });
  }

  /** Runs one of the plugin's commands, and returns what to show. Someone else may have written since `person`. */
  command(memory: Memory, line: string, person: string | undefined): Promise<string> {
    return this.inTurn(memory, async () => {
      const { chat } = memory;
      await this.loadWaiting(memory);
      const run = (): Promise<Reply> =>
        runCommand(
          (summary) =>
            this.send(memory, { event: 'command', line, summary }, COMMAND_MS, { person }),
          (prompt) => chat.complete(prompt),
        );
      let answer = await run();
      // Only a command that would have worked stops the turn. A merge does not leave the turn behind.
      if (answer.text.endsWith(BUSY) && !/^session\s+merge/.test(line)) {
        await chat.stopTurn();
        answer = await run();
      }
      const reply = await this.withLoad(memory, answer);
      await this.addContext(memory, reply);
      [memory.hasRunCommand, memory.inbound] = [true, undefined];
      return [...memory.notices.splice(0), reply.text].join('\n');
    });
  }

  /** In the transcript, the text stays with the conversation. Otherwise only the next turn has it. */
  async addContext(memory: Memory, { context }: Reply): Promise<void> {
    if (context === undefined) return;
    const target = isBusy(memory) ? undefined : memory.chat.target();
    if (target) await tellModel(memory.chat.openClaw, target, context);
    else memory.context = context;
  }

  /** Starts the hook process, which then stores what an earlier Gateway has left. */
  start(): void {
    this.isGateway = true;
    void this.hook.send({ warmUp: true }, WAIT_MS.starting);
  }

  async stop(): Promise<void> {
    const memories = [...this.memories.values()];
    await Promise.all(memories.map((one) => this.send(one, { event: 'exit' }, STOP_MS)));
    this.hook.close();
    this.health = 'starting';
  }

  private async loadWaiting(memory: Memory): Promise<void> {
    const reply = await this.withLoad(memory, { text: '', load: '' });
    if (reply.failed) this.note(memory, reply);
  }

  private async withLoad(memory: Memory, reply: Reply): Promise<Reply> {
    try {
      if (reply.load !== undefined && !isBusy(memory)) await memory.chat.load();
      return reply;
    } catch (error) {
      const opening = 'The branch has moved, but OpenClaw has not loaded it yet';
      return failureOf(error, opening);
    }
  }

  private note(memory: Memory, { text, failed }: Reply): void {
    this.health = failed ? 'failing' : 'working';
    const isRepeat = failed && memory.failure !== undefined;
    memory.failure = failed && text;
    if (text === '' || isRepeat) return;
    const notice = failed && !text.startsWith('Not saved') ? `Not saved yet: ${text}` : text;
    if (failed || !this.isGateway) memory.chat.openClaw.api.logger.warn(`Anabranch: ${notice}`);
    if (this.isGateway && !memory.notices.includes(notice)) memory.notices.push(notice);
  }

  private inTurn<Value>(memory: Memory, work: () => Promise<Value>): Promise<Value> {
    const done = (memory.queue ?? Promise.resolve()).then(work, work);
    memory.queue = done;
    return done;
  }
}
