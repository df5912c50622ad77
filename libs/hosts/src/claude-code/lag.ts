// Claude Code writes its transcript in the background, so the file may lack the latest messages.

import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { LogFile } from '../kit/mirror/log-file.js';

const MAX_WAIT_MS = 3000;
const POLL_MS = 50;
const TAIL_BYTES = 4 * 2 ** 20;

/** Waits until the message with this uuid is in the file. After a timeout, the next sync stores the message. */
export async function waitForRow(file: LogFile, uuid: string): Promise<void> {
  for (let waited = 0; waited < MAX_WAIT_MS; waited += POLL_MS) {
    const size = await file.size();
    const tail = await buffer(file.bytes(Math.max(0, size - TAIL_BYTES), size));
    const at = tail.indexOf(`"uuid":${JSON.stringify(uuid)}`);
    if (at !== -1 && tail.includes('\n', at)) return;
    await sleep(POLL_MS);
  }
}
