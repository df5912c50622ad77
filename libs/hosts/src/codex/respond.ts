// Runs in the hook process, and answers the requests that `plugin/relay.ts` sends. The relay may have timed out, so
// notices are saved in files (the thread's mailbox) for a later hook to show. Only a command's output is returned.

import { z } from 'zod';
import type { Fields } from '#formats';
import type { Hook } from '../kit/hook.js';
import { LogFile } from '../kit/mirror/log-file.js';
import { runCommand } from '../kit/plugin/ask.js';
import { requestIn, type Reply, type Request } from '../kit/protocol.js';
import { asOptions, asThreadSettings, changesFor, permissionsIn } from './approvals.js';
import { lastContext } from './last-turn.js';
import { load, planLoad, planSchema } from './live-load.js';
import { nameThread, restoredIn, resumeCommand } from './new-thread.js';
import { codexProcess } from './plugin/codex-process.js';
import { Mailbox } from './plugin/mailbox.js';
import { Thread } from './rollouts.js';
import { completerFor } from './summary.js';

/** Says how to load a restored conversation into the running Codex thread. The plugin sends it back for after the turn. */
const liveLoadSchema = z.object({
  path: z.string(),
  plan: planSchema,
  settings: z.record(z.string(), z.unknown()),
  command: z.string(),
});

type LiveLoad = z.infer<typeof liveLoadSchema>;

/** Plans to load the restored thread into the running one or, failing that, tells the user how to resume it. */
async function switchToRestored(
  thread: Thread,
  loaded: string,
  { text, model, revoke = [] }: Reply,
  { pid }: Request,
): Promise<Reply & { live?: LiveLoad }> {
  const { path, title } = restoredIn(loaded);
  const { program, options } = codexProcess(pid);
  const restored = new Thread(path);
  const now = permissionsIn((await lastContext(thread.file)) ?? {});
  const recorded = (await lastContext(restored.file)) ?? {};
  const command = resumeCommand(restored, [
    ...options,
    ...(model === undefined ? [] : ['-m', model]),
    ...asOptions(changesFor(now, revoke, permissionsIn(recorded))),
  ]);
  const mailbox = new Mailbox(thread.home, thread.id);
  await mailbox.put('left', { command });

  const plan = await planLoad(thread, restored.file);
  if (!plan) {
    // A failure is ignored, because `codex resume` finds the thread by its id even without a name.
    await nameThread(restored, title, program).catch(() => undefined);
    const advice = 'Codex cannot load this into the open conversation. To go on, quit and run:';
    return { text: [text, advice, `  ${command}`].join('\n') };
  }
  const effort = recorded.model === model ? recorded.effort : undefined;
  const settings = { model, effort, ...asThreadSettings(changesFor(now, revoke, now)) };
  await mailbox.put('left', { command, loadedBy: process.pid });
  return {
    text: `${text}\nYour next message goes on from there, though the screen keeps the old turns.`,
    live: { path, plan, settings, command },
  };
}

async function loadLive(live: LiveLoad, request: Request, hook: Hook): Promise<Reply> {
  const thread = new Thread(request.transcriptPath);
  const mailbox = new Mailbox(thread.home, thread.id);
  const file = new LogFile(live.path);
  let { transcriptPath } = request;
  try {
    await hook.takeOver(thread.id, new Thread(live.path).id, async () => {
      const { path, ...cursor } = await load(thread, file, live.plan, live.settings);
      transcriptPath = path;
      return cursor;
    });
  } catch {
    // The relay will block the next prompt, and show the command that resumes the new thread.
    await mailbox.put('left', { command: live.command });
    return { text: '', failed: true };
  }
  await mailbox.take('left');
  await file.remove();
  // Sync once more to record the path of the thread's new transcript file, which recovery from a crash needs.
  return hook.handle({ ...request, event: 'turn', transcriptPath, details: undefined });
}

export async function respond(input: Fields, hook: Hook): Promise<object> {
  const request = requestIn(input, 'codex');
  if (input.live) return loadLive(liveLoadSchema.parse(input.live), request, hook);
  if (request.event === 'tool') return hook.handle(request);
  const thread = new Thread(request.transcriptPath);
  const mailbox = new Mailbox(thread.home, thread.id);

  const send = (summary?: Request['summary']): Promise<Reply> =>
    hook.handle({ ...request, summary });
  const reply = await runCommand(send, completerFor(thread, request));
  const { text, context, failed } = reply;
  if (hook.lastSync === 'succeeded') await mailbox.take('failure');
  if (request.event === 'command') {
    await mailbox.post({ context });
    // `session branch` means that the user wants to stay in this conversation, so stop asking them to resume the restored one.
    if (!failed && /^session\s+branch\s/.test(request.line ?? '')) await mailbox.take('left');
    if (reply.load === undefined) return { text };
    return switchToRestored(thread, reply.load, reply, request);
  }
  await (failed ? mailbox.put('failure', text) : mailbox.post({ text, context }));
  return { text: '' };
}
