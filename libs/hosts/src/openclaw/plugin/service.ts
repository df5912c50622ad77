// Sends the plugin's requests to the hook process, and applies the replies to the chats.

import { runCommand } from '../../kit/plugin/ask.js';
import { HookProcess } from '../../kit/plugin/hook-process.js';
import type { Reply } from '../../kit/protocol.js';
import type { Details, Refresh } from '../details.js';
import { isTurnUndone } from '../sends/plugin.js';
import type { Chat } from './chat.js';
import { isBusy, Memories, type Memory } from './chat-states.js';
import { tellModel } from './private-api.js';

/** How long a prompt waits for the hook process: while it is starting, normally, and after a failure. */
const WAIT_MS = { starting: 30_000, working: 10_000, failing: 2000 };
const AFTER_TURN_MS = 25_000;
const COMMAND_MS = 120_000;
/** OpenClaw gives a plugin five seconds to stop. */
const STOP_MS = 4000;
const BUSY = 'A turn is still running in this chat. Wait for it or send /stop, and try again.';

const failureOf = (error: unknown, opening: string): Reply => ({
  text: `${opening}: ${error instanceof Error ? error.message : String(error)}`,
  failed: true,
});

export class Service {
  /** False in `openclaw agent --local`, whose process ends after one turn. */
  isGateway = false;
  private readonly hook: HookProcess;
  /** An idle chat is autosaved when its state is dropped, because `stop` will no longer know about it. */
  private readonly memories = new Memories(
    (idle) => void this.send(idle, { event: 'exit' }, AFTER_TURN_MS),
  );
  private health: keyof typeof WAIT_MS = 'starting';

  constructor(command: readonly string[]) {
    this.hook = new HookProcess(command);
  }

  memoryOf(chat: Chat): Memory {
    return this.memories.of(chat);
  }

  /** Sends a request about the chat to the hook process. Never rejects. */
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

  /** Stores the chat's new lines. With `hasEnded`, the chat is also autosaved and its state is dropped. */
  async save(memory: Memory, fields: object = {}, hasEnded = false): Promise<void> {
    const event = hasEnded ? 'exit' : 'turn';
    this.note(memory, await this.send(memory, { ...fields, event }, AFTER_TURN_MS));
    if (hasEnded) this.memories.forget(memory);
  }

  /** Brings the chat up to date with its branch, on behalf of `person`, who may no longer be the latest sender. */
  refresh(memory: Memory, refresh: Refresh, person: string | undefined): Promise<Reply> {
    return this.inTurn(memory, async () => {
      const waitMs = WAIT_MS[this.health];
      if (refresh.turnsSince === undefined) await this.loadWaiting(memory);
      const deadline = Date.now() + waitMs * 0.8;
      const answer = await this.send(memory, { refresh }, waitMs, { person, deadline });
      const reply = await this.withLoad(memory, answer);
      // Earlier notices about the branch are out of date once the branch has been loaded.
      if (reply.load !== undefined) memory.notices = [];
      if (reply.context !== undefined) memory.wasTold = true;
      this.note(memory, reply);
      return reply;
    });
  }

  /** Stops a turn that a restore has undone. A new message would otherwise join it, in its old context. */
  async stopUndoneTurn(memory: Memory): Promise<void> {
    if (!isBusy(memory)) return;
    await this.inTurn(memory, async () => {
      const { chat } = memory;
      if (await isTurnUndone(chat.scope.sessionKey, WAIT_MS[this.health])) await chat.stopTurn();
    });
  }

  /** Runs one of the plugin's commands for the person who typed it, and returns what to show. */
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
      // The command is tried first, so that one with a mistake in it does not stop the turn.
      // A merge never stops it: the chat stays on its branch, where the turn's reply is still wanted.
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

  /** Gives the model the reply's context: permanently, in the transcript, if possible, or else for one turn. */
  async addContext(memory: Memory, { context }: Reply): Promise<void> {
    if (context === undefined) return;
    const target = isBusy(memory) ? undefined : memory.chat.target();
    if (target) await tellModel(memory.chat.openClaw, target, context);
    else memory.context = context;
  }

  /** Starts the hook process, which then stores whatever an earlier Gateway left in the spool. */
  start(): void {
    this.isGateway = true;
    void this.hook.send({ warmUp: true }, WAIT_MS.starting);
  }

  /** Autosaves the latest chats. Any others are in the spool, and are autosaved after the next start. */
  async stop(): Promise<void> {
    const memories = this.memories.latest();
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
    return done.finally(() => {
      if (memory.queue === done) memory.queue = undefined;
    });
  }
}
