import type { UseFile } from './snapshots.js';

export interface Conversation {
  /** The file that it is named after. */
  readonly path: string;
  /** The key that the file itself gives it, if any. Otherwise its key is made from `path`. */
  readonly key?: string;
  readonly title?: string;
  /** A warning for a user who imports this file without the others of its folder. */
  caveat?(): Promise<string | undefined>;
  /** Refuses a file that is no transcript, without sending it anywhere. */
  check?(): Promise<void>;
  open<Result>(use: UseFile<Result>): Promise<Result>;
}
