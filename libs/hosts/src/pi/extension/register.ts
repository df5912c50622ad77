// The extension's entry point. This folder runs inside pi, so it imports only Node's modules and kit/plugin.

import { HookProcess } from '../../kit/plugin/hook-process.js';
import type { Context, Pi } from './api.js';
import { addCommands } from './commands.js';
import { markLeaf } from './leaf.js';
import { joinSwitch } from './loading.js';
import { show } from './output.js';
import { Recorder } from './recorder.js';
import { addTools } from './tools.js';

/** One hook process serves all of pi's sessions, so that a switch does not have to open the store again. */
let sharedHook: HookProcess | undefined;
let openSessions = 0;

const isEmpty = ({ sessionManager }: Context): boolean =>
  sessionManager.getBranch().every(({ type }) => type !== 'message');

export function register(pi: Pi, hookCommand: readonly string[]): void {
  const hook = (sharedHook ??= new HookProcess(hookCommand));
  let recorder: Recorder | undefined;

  addCommands(pi, () => recorder);

  pi.on('session_start', ({ reason }, context) => {
    if (context.sessionManager.getSessionFile() === undefined) return;
    if (!recorder) openSessions++;
    recorder = new Recorder(pi, hook, context);
    addTools(pi, recorder);
    if (joinSwitch(pi, context)) return;
    if (reason === 'fork') markLeaf(pi);
    if (isEmpty(context)) recorder.start();
    else recorder.sync();
  });

  pi.on('before_agent_start', async () => {
    const content = await recorder?.takeContext();
    return content ? { message: { customType: 'anabranch', content, display: false } } : undefined;
  });

  for (const event of ['turn_start', 'agent_settled', 'session_compact'] as const)
    pi.on(event, () => recorder?.sync());

  pi.on('session_tree', ({ summaryEntry }) => {
    if (recorder && !summaryEntry) markLeaf(pi);
    recorder?.sync();
  });

  pi.on('session_shutdown', async ({ reason }, context) => {
    if (!recorder) return;
    const ending = recorder.end(reason === 'reload' ? 'turn' : 'exit');
    recorder = undefined;
    const { text, failed } = await ending;
    if (--openSessions === 0 && reason === 'quit') hook.close();
    // When the user is moving to another conversation, only a failure is worth showing.
    if (text === '' || (reason !== 'quit' && !failed)) return;
    // On quitting, pi has already closed its screen, so a notice there would not be seen.
    if (reason === 'quit' && context.mode === 'tui') process.stderr.write(`${text}\n`);
    else show(context, text, failed ? 'warning' : 'info');
  });
}
