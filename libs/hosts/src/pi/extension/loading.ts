// Switches pi to the session file that a command has written.

import type { Reply } from '../../kit/protocol.js';
import type { CommandContext, Context, Pi } from './api.js';
import { selectModel } from './models.js';
import { show } from './output.js';

/**
 * The session switches in progress, by file path. pi creates a new instance of the extension for the new session, and
 * only that instance may select a model, so it leaves its `Pi` object here for the command that began the switch.
 */
const switches = new Map<string, { pi?: Pi }>();

/** Called at the start of each session. Returns whether an Anabranch command is switching to that session. */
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
        // The model is selected explicitly, because pi prefers the model on its command line to the file's.
        if (model === undefined || (pending.pi && (await selectModel(pending.pi, next, model))))
          return;
        lines.push(`pi cannot use ${model} here, so it goes on with ${next.model?.id ?? 'none'}.`);
      },
    })
    .finally(() => switches.delete(path));

  if (cancelled)
    lines.push(`pi did not switch, so it still has the earlier conversation. Resume: ${path}`);
  else if (!current.hasUI) lines.push(`pi --continue goes on from here, in ${path}`);
  // The text is shown last, because pi's own "Resumed session" notice would replace an earlier one.
  show(current, lines.join('\n'), cancelled ? 'warning' : 'info');
}
