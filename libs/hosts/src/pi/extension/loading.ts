// Switches pi to the session file that a command has written.

import type { Reply } from '../../kit/protocol.js';
import type { CommandContext, Context, Pi } from './api.js';
import { selectModel } from './models.js';
import { show } from './output.js';

/**
 * By the path of the file. A switch loads the extension anew, and only the new instance may select a
 * model, so it leaves its API here. pi keeps this module for as long as it runs.
 */
const switches = new Map<string, { pi?: Pi }>();

/** Called at the start of each session. Returns whether one of our commands is loading it. */
export function joinSwitch(pi: Pi, { sessionManager }: Context): boolean {
  const pending = switches.get(sessionManager.getSessionFile() ?? '');
  if (pending) pending.pi = pi;
  return pending !== undefined;
}

export async function load(context: CommandContext, path: string, reply: Reply): Promise<void> {
  const { text, model } = reply;
  const lines = [text];
  const pending: { pi?: Pi } = {};
  let current: Context = context;
  switches.set(path, pending);
  const { cancelled } = await context
    .switchSession(path, {
      async withSession(next) {
        current = next;
        // pi keeps a model that its command line names, whatever the file says.
        if (model === undefined || (pending.pi && (await selectModel(pending.pi, next, model))))
          return;
        lines.push(`pi cannot use ${model} here, so it goes on with ${next.model?.id ?? 'none'}.`);
      },
    })
    .finally(() => switches.delete(path));

  if (cancelled)
    lines.push(`pi did not switch, so it still has the earlier conversation. Resume: ${path}`);
  else if (!current.hasUI) lines.push(`pi --continue goes on from here, in ${path}`);
  // Shown only now, since pi's own "Resumed session" would replace an earlier notice.
  show(current, lines.join('\n'), cancelled ? 'warning' : 'info');
}
