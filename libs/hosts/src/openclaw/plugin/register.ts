import { HookProcess } from '../../kit/plugin/hook-process.js';
import type { Reply } from '../../kit/protocol.js';

/** Sends a `turn` request about a chat, with more fields, to the hook process. It never rejects. */
export type Send = (sessionKey: string, fields: object, timeoutMs: number) => Promise<Reply>;

export function senderFor(hook: readonly string[]): Send {
  const child = new HookProcess(hook);
  return (sessionKey, fields, timeoutMs) =>
    child.send({ event: 'turn', details: { sessionKey }, ...fields }, timeoutMs);
}
