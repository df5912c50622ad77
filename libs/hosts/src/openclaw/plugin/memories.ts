// What the plugin remembers of the chats that are in use.

import type { Chat } from './chat.js';

/** Beyond this many chats, the one that has been idle longest is forgotten. */
export const KEPT_CHATS = 100;
/** A chat that was used more recently may have a message on its way to a turn. */
const IDLE_MS = 600_000;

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
  /** The last unfinished work that may change the transcript. */
  queue?: Promise<unknown>;
}

/** OpenClaw may not report the end of a run that fails early, so its own status must agree. */
export const isBusy = ({ isRunning, chat }: Memory): boolean =>
  isRunning === true && chat.entry()?.status === 'running';

const keyOf = ({ scope }: Chat): string => `${scope.agentId} ${scope.sessionKey}`;

export class Memories {
  /** In the order of their last use. */
  private readonly byKey = new Map<string, { memory: Memory; usedAt: number }>();

  constructor(private readonly onIdle: (forgotten: Memory) => void) {}

  of(chat: Chat): Memory {
    const known = this.byKey.get(keyOf(chat))?.memory;
    const memory = Object.assign(known ?? { notices: [] }, { chat });
    this.use(memory);
    this.forgetOneIdle();
    return memory;
  }

  forget({ chat }: Memory): void {
    this.byKey.delete(keyOf(chat));
  }

  latest(): Memory[] {
    return [...this.byKey.values()].slice(-KEPT_CHATS).map(({ memory }) => memory);
  }

  private use(memory: Memory): void {
    this.forget(memory);
    this.byKey.set(keyOf(memory.chat), { memory, usedAt: Date.now() });
  }

  private forgetOneIdle(): void {
    const [oldest] = this.byKey.values();
    if (!oldest || this.byKey.size <= KEPT_CHATS || Date.now() - oldest.usedAt < IDLE_MS) return;
    const { memory } = oldest;
    if (memory.queue || isBusy(memory)) {
      this.use(memory);
    } else {
      this.forget(memory);
      this.onIdle(memory);
    }
  }
}
