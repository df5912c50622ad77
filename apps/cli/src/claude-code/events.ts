import { usageError } from '../failure.js';
import type { Invocation } from '../invocation.js';
import { Mirror } from './mirror.js';
import type { Reply, Request } from './protocol.js';
import { slashCommandIn } from './slash-commands.js';
import { Transcript } from './transcript.js';

/** Two names, so that leaving does not cost the way back to before a compaction. */
const AUTOSAVES = { compact: 'before-compaction/', exit: 'autosave/' };

export async function handle(run: Invocation, request: Request): Promise<Reply> {
  const { event, transcriptPath, lastRow } = request;
  const command = event === 'command' ? slashCommandIn(request) : undefined;
  if (typeof command === 'object') return command;
  if (transcriptPath === '') {
    if (command) throw usageError('Claude Code keeps no transcript of this conversation.');
    return { lines: [] };
  }
  const transcript = new Transcript(transcriptPath);
  if (lastRow !== undefined) await transcript.waitFor(lastRow);
  const mirror = new Mirror(run, transcript);
  const notices = await mirror.sync();
  if (command) {
    const reply = await command(mirror);
    return { ...reply, lines: [...notices, ...reply.lines] };
  }
  if ((event === 'compact' || event === 'exit') && mirror.isInStep) {
    const { session, fence, head } = mirror.place();
    const name = AUTOSAVES[event] + fence.branch;
    await session.saveCheckpoint(name, { ...fence, at: head, overwrite: true });
  }
  return { lines: notices };
}
