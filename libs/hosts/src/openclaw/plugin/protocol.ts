// What the plugin and the hook process share beyond the kit's protocol.

/** The `person` who writes in OpenClaw's own clients, and can read every chat there. */
export const OPERATOR = 'operator';

/** The `details` of every request. */
export interface Details {
  /** OpenClaw's key of the chat. */
  readonly sessionKey: string;
  /** The key of the session that the chat is stored in at first. */
  readonly key: string;
  /** For a sub-agent: the chat that has started it. */
  readonly parent?: Pick<Details, 'sessionKey' | 'key' | 'storeId'>;
  /** The agent's SQLite store. */
  readonly database: string;
  /** Tells this store from an earlier one at the same path, as before the machine was rebuilt. */
  readonly storeId: string;
  /** Where a `Load` waits until OpenClaw has it. */
  readonly loadFile: string;
  /** Whether this is the agent's main chat, which by default has everybody's direct messages. */
  readonly isShared?: boolean;
  /** In a shared chat: a hash of who has written last, or `OPERATOR`. */
  readonly person?: string;
  /** When the chat was deleted in OpenClaw. */
  readonly deletedAt?: number;
  /** Why the chat cannot load another conversation now. */
  readonly obstacle?: string;
  /** Nothing may be loaded after this time, because the turn then starts without waiting. */
  readonly deadline?: number;
}

/** Sent before a prompt or a command, so that the chat catches up with its branch. */
export interface Refresh {
  /**
   * An unanswered prompt that was written after this time may be that of the turn that is starting.
   * Nothing is loaded then, because a load would take that prompt out of the context.
   */
  readonly turnsSince?: number;
  /** Whether a new conversation should hear of unfinished work. */
  readonly wantsNotice: boolean;
  readonly isHeartbeat?: boolean;
}

export interface Entry {
  readonly type: string;
  readonly id: string;
  readonly parentId?: string | null;
  readonly timestamp?: string;
  readonly firstKeptEntryId?: string;
  readonly message?: Readonly<Record<string, unknown>>;
}

export interface Load {
  /** The id of the store's entry that the chat goes on from. */
  readonly head: string;
  /** The context there, in the order of a transcript. */
  readonly entries: readonly Entry[];
  /** The names of the approvals at that entry. */
  readonly approvals: readonly string[];
  readonly revoke?: readonly string[];
  readonly model?: string;
  /** The chat comes back on a new machine, whose configuration may lack the model. */
  readonly isRecovery?: boolean;
}

/** The file in an agent's folder that holds the `storeId`. */
export const STORE_ID_FILE = 'anabranch/store-id';

// An id may occur only once in a transcript, so an entry that the plugin writes has a suffix on its id.
const SUFFIX = /~ab[\da-f]{8}$/;

export const withSuffix = (id: string, hex: string): string => `${id}~ab${hex}`;
export const withoutSuffix = (id: string): string => id.replace(SUFFIX, '');
export const isLoaded = (id: unknown): boolean => typeof id === 'string' && SUFFIX.test(id);

/** Something that a person asked, as opposed to a command or one of OpenClaw's heartbeats. */
export function isPrompt({ message }: Pick<Entry, 'message'>): boolean {
  if (message?.role !== 'user' || message.excludeFromContext === true) return false;
  return !textIn(message).startsWith('[OpenClaw ');
}

export function textIn({ content }: Readonly<Record<string, unknown>>): string {
  if (!Array.isArray(content)) return typeof content === 'string' ? content : '';
  return (content as { text?: string }[]).map(({ text = '' }) => text).join('');
}
