// The plugin's in-memory state for each chat that is in use.

import type { Chat } from './chat.js';

/** When there are more chats than this, the state of the least recently used one is dropped. */
export const MAX_CHATS = 100;
/** A chat that was used within this time is never dropped, because a turn may be about to start in it. */
const IDLE_MS = 600_000;

export interface ChatState {
  chat: Chat;
  /** Notices that the user has not seen yet. */
  notices: string[];
  /** Set while syncs are failing, so that the failure is reported only once. */
  failure?: string;
  /** In a shared chat: a hash of the latest sender, or `OPERATOR`. */
  person?: string;
  isRunning?: boolean;
  /** Set once the reminder of unfinished work has been given, until the turn or the conversation ends. */
  wasReminded?: boolean;
  /** Whether the last message was one of this plugin's commands. */
  hasRunCommand?: boolean;
  /** Whether the current message is a command of this plugin. Unset if the hook for incoming messages did not see it. */
  inbound?: 'command' | 'other';
  /** Set when a conversation was loaded after the running turn had chosen its model. */
  hasOldModel?: boolean;
  /** Text to add to the prompt of the current or next turn. */
  context?: string;
  contextWindow?: number;
  /** The most recently queued task that may change the transcript. Unset when none is running. */
  queue?: Promise<unknown>;
}

/** Whether a turn is running. OpenClaw may not report the end of a failed run, so its status is checked too. */
export const isBusy = ({ isRunning, chat }: ChatState): boolean =>
  isRunning === true && chat.entry()?.status === 'running';

const keyOf = ({ scope }: Chat): string => `${scope.agentId} ${scope.sessionKey}`;

export class ChatStates {
  /** The states, ordered from the least to the most recently used. */
  private readonly byKey = new Map<string, { state: ChatState; usedAt: number }>();

  constructor(private readonly onIdle: (forgotten: ChatState) => void) {}

  of(chat: Chat): ChatState {
    const known = this.byKey.get(keyOf(chat))?.state;
    const state = Object.assign(known ?? { notices: [] }, { chat });
    this.use(state);
    this.forgetOneIdle();
    return state;
  }

  forget({ chat }: ChatState): void {
    this.byKey.delete(keyOf(chat));
  }

  latest(): ChatState[] {
    return [...this.byKey.values()].slice(-MAX_CHATS).map(({ state }) => state);
  }

  private use(state: ChatState): void {
    this.forget(state);
    this.byKey.set(keyOf(state.chat), { state, usedAt: Date.now() });
  }

  private forgetOneIdle(): void {
    const [oldest] = this.byKey.values();
    if (!oldest || this.byKey.size <= MAX_CHATS || Date.now() - oldest.usedAt < IDLE_MS) return;
    const { state } = oldest;
    if (state.queue || isBusy(state)) {
      this.use(state);
    } else {
      this.forget(state);
      this.onIdle(state);
    }
  }
}
