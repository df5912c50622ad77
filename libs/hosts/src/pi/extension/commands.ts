// Registers the `/checkpoint` and `/session` commands in pi.

import { runCommand } from '../../kit/plugin/ask.js';
import type { CommandContext, Context, Pi } from './api.js';
import { load } from './loading.js';
import { complete } from './models.js';
import { show } from './output.js';
import type { Recorder } from './recorder.js';

const DESCRIPTIONS = {
  checkpoint: 'save, restore, list, show or delete a checkpoint',
  session: 'save, load, branch, switch, list, merge, search or show',
  anabranch: 'run a checkpoint or session command, or list them',
};

async function run(line: string, context: CommandContext, recorder?: Recorder): Promise<void> {
  if (!recorder) {
    const text = 'pi keeps no file of this conversation (--no-session), so Anabranch is off.';
    show(context, text, 'error');
    return;
  }
  const reply = await runCommand(
    async (summary) => {
      // Wait for pi to be idle, because the user may have started a turn while the model was writing a merge summary.
      await context.waitForIdle();
      return recorder.command(line, summary);
    },
    (prompt) => {
      show(context, 'The model is writing the summary…');
      return complete(context, prompt);
    },
  );
  if (reply.load === undefined) show(context, reply.text, reply.failed ? 'error' : 'info');
  else await load(context, reply.load, reply);
}

export function addCommands(pi: Pi, recorder: () => Recorder | undefined): void {
  /** Resolves the `input` handler below, once the command that it has forwarded is finished. */
  let done: (() => void) | undefined;

  function add(name: keyof typeof DESCRIPTIONS): void {
    pi.registerCommand(name, {
      description: `Anabranch: ${DESCRIPTIONS[name]}`,
      handler(text, context) {
        const finish = done;
        done = undefined;
        const line = name === 'anabranch' ? text : `${name} ${text}`;
        return run(line, context, recorder()).finally(finish);
      },
    });
  }

  add('checkpoint');
  add('anabranch');
  // pi's terminal UI has its own `/session`, and would warn about the conflict at every start.
  pi.on('session_start', (_, { mode }: Context) => mode !== 'tui' && add('session'));

  // Two commands arrive as plain input: `/session …` in the terminal UI, and `/checkpoint` if pi has renamed it to
  // avoid another extension's. They are forwarded to `/anabranch`, because only a command may switch sessions.
  pi.on('input', async ({ text, source }) => {
    if (source === 'extension' || !/^\/(checkpoint|session)(\s|$)/.test(text)) return undefined;
    await new Promise<void>((resolve) => {
      done = resolve;
      pi.sendUserMessage(`/anabranch ${text.slice(1)}`, { expandPromptTemplates: true });
    });
    return { action: 'handled' };
  });
}
