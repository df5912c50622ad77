// Sends the plugin's requests to the hook process, and applies the replies to the chats.

import { runCommand } from '../../kit/plugin/ask.js';
import { HookProcess } from '../../kit/plugin/hook-process.js';
import type { Reply, ToolCall } from '../../kit/protocol.js';
import type { Details, Refresh } from '../details.js';
import { isTurnUndone } from '../sends/plugin.js';
import type { Chat } from './chat.js';
import { isBusy, ChatStates, type ChatState } from './chat-states.js';
import { tellModel } from './private-api.js';

/** How long a prompt waits for the hook process: while it is starting, normally, and after a failure. */
const WAIT_MS = { starting: 30_000, working: 10_000, failing: 2000 };
const AFTER_TURN_MS = 25_000;
const COMMAND_MS = 120_000;
/** OpenClaw gives a plugin five seconds to stop. */
const STOP_MS = 4000;
const BUSY = 'A turn is still running in this chat. Wait for it or send /stop, and try again.';

const failureOf = (error: unknown, prefix: string): Reply => ({
  text: `${prefix}: ${error instanceof Error ? error.message : String(error)}`,
  failed: true,
});

export class Service {
  /** False in `openclaw agent --local`, whose process ends after one turn. */
  isGateway = false;
  private readonly hook: HookProcess;
  /** The state of each active chat. An idle chat is autosaved when it is evicted, because shutdown saves only these. */
  private readonly states = new ChatStates(
    (idle) => void this.send(idle, { event: 'exit' }, AFTER_TURN_MS),
  );
  private health: keyof typeof WAIT_MS = 'starting';

  constructor(command: readonly string[]) {
    this.hook = new HookProcess(command);
  }

  stateOf(chat: Chat): ChatState {
    return this.states.of(chat);
  }

  /** Sends a request about the chat to the hook process. Never rejects. */
  async send(
    state: ChatState,
    fields: object,
    timeoutMs: number,
    more?: Pick<Details, 'person' | 'deadline'>,
  ): Promise<Reply> {
    try {
      const obstacle = isBusy(state) ? BUSY : undefined;
      const request = await state.chat.request({ person: state.person, obstacle, ...more });
      return await this.hook.send({ event: 'turn', ...request, ...fields }, timeoutMs);
    } catch (error) {
      return failureOf(error, 'Anabranch cannot read this chat');
    }
  }

  /** Stores the chat's new lines. With `hasEnded`, the chat is also autosaved and its state is dropped. */
  async save(state: ChatState, fields: object = {}, hasEnded = false): Promise<void> {
    const event = hasEnded ? 'exit' : 'turn';
    this.recordReply(state, await this.send(state, { ...fields, event }, AFTER_TURN_MS));
    if (hasEnded) this.states.forget(state);
  }

  /** Brings the chat up to date with its branch, on behalf of `person`, who may no longer be the latest sender. */
  refresh(state: ChatState, refresh: Refresh, person: string | undefined): Promise<Reply> {
    return this.enqueue(state, async () => {
      const waitMs = WAIT_MS[this.health];
      if (refresh.turnsSince === undefined) await this.applyLoadFile(state);
      const deadline = Date.now() + waitMs * 0.8;
      const answer = await this.send(state, { refresh }, waitMs, { person, deadline });
      const reply = await this.withLoad(state, answer);
      // Earlier notices about the branch are out of date once the branch has been loaded.
      if (reply.load !== undefined) state.notices = [];
      // The reply may show this person's checkpoints, so the person who has written since must not get it.
      if (state.person !== person) return { ...reply, context: undefined };
      if (reply.context !== undefined) state.wasReminded = true;
      this.recordReply(state, reply);
      return reply;
    });
  }

  /** Stops the running turn if its branch was restored meanwhile. A new message would otherwise join that outdated turn. */
  async stopUndoneTurn(state: ChatState): Promise<void> {
    if (!isBusy(state)) return;
    await this.enqueue(state, async () => {
      const { chat } = state;
      if (await isTurnUndone(chat.scope.sessionKey, WAIT_MS[this.health])) await chat.stopTurn();
    });
  }

  /** Runs one of the plugin's commands for the person who typed it, and returns what to show. */
  command(state: ChatState, line: string, person: string | undefined): Promise<string> {
    return this.enqueue(state, async () => {
      const { chat } = state;
      await this.applyLoadFile(state);
      const run = (): Promise<Reply> =>
        runCommand(
          (summary) =>
            this.send(state, { event: 'command', line, summary }, COMMAND_MS, { person }),
          (prompt) => chat.complete(prompt),
        );
      let answer = await run();
      // If a running turn blocked the command, stop the turn and retry. Trying first means that a mistyped command stops
      // nothing. A merge never stops the turn, because the chat stays on its branch and the reply is still wanted.
      if (answer.text.endsWith(BUSY) && !/^session\s+merge/.test(line)) {
        await chat.stopTurn();
        answer = await run();
      }
      const reply = await this.withLoad(state, answer);
      await this.addContext(state, reply);
      [state.hasRunCommand, state.inbound] = [true, undefined];
      return [...state.notices.splice(0), reply.text].join('\n');
    });
  }

  /** Runs one of the model's tools. It is not queued, because queued work may be waiting for this very turn to end. */
  callTool(state: ChatState, tool: ToolCall, person: string | undefined): Promise<Reply> {
    return this.send(state, { event: 'tool', tool }, COMMAND_MS, { person });
  }

  /** Gives the model the reply's context: permanently, in the transcript, if possible, or else for one turn. */
  async addContext(state: ChatState, { context }: Reply): Promise<void> {
    if (context === undefined) return;
    const target = isBusy(state) ? undefined : state.chat.target();
    if (target) await tellModel(state.chat.openClaw, target, context);
    else state.context = context;
  }

  /** Starts the hook process, which then stores any conversations that OpenClaw's previous run left unsaved. */
  start(): void {
    this.isGateway = true;
    void this.hook.send({ warmUp: true }, WAIT_MS.starting);
  }

  /** At shutdown, autosaves the most recently used chats. Any others are autosaved after OpenClaw's next start. */
  async stop(): Promise<void> {
    const states = this.states.latest();
    await Promise.all(states.map((one) => this.send(one, { event: 'exit' }, STOP_MS)));
    this.hook.close();
    this.health = 'starting';
  }

  private async applyLoadFile(state: ChatState): Promise<void> {
    const reply = await this.withLoad(state, { text: '', load: '' });
    if (reply.failed) this.recordReply(state, reply);
  }

  private async withLoad(state: ChatState, reply: Reply): Promise<Reply> {
    try {
      if (reply.load !== undefined && !isBusy(state)) await state.chat.load();
      return reply;
    } catch (error) {
      const prefix = 'The branch has moved, but OpenClaw has not loaded it yet';
      return failureOf(error, prefix);
    }
  }

  private recordReply(state: ChatState, { text, failed }: Reply): void {
    this.health = failed ? 'failing' : 'working';
    const isRepeat = failed && state.failure !== undefined;
    state.failure = failed && text;
    if (text === '' || isRepeat) return;
    const notice = failed && !text.startsWith('Not saved') ? `Not saved yet: ${text}` : text;
    if (failed || !this.isGateway) state.chat.openClaw.api.logger.warn(`Anabranch: ${notice}`);
    if (this.isGateway && !state.notices.includes(notice)) state.notices.push(notice);
  }

  private enqueue<Value>(state: ChatState, work: () => Promise<Value>): Promise<Value> {
    const done = (state.queue ?? Promise.resolve()).then(work, work);
    state.queue = done;
    return done.finally(() => {
      if (state.queue === done) state.queue = undefined;
    });
  }
}
