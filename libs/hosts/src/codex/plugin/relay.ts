// The code that Codex runs for each hook event. Codex waits for it, so it imports little, and relays the work to the
// hook process, which can keep running after this one has exited.

import { chmod, mkdir, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { HookProcess } from '../../kit/plugin/hook-process.js';
import { isRunning } from '../../kit/plugin/is-running.js';
import type { Request } from '../../kit/protocol.js';
import { codexProcess, printToStderr } from './codex-process.js';
import { Mailbox, stateFolder } from './mailbox.js';

export interface HookInput {
  readonly hook_event_name: string;
  /** The id of the main thread, even in a sub-agent's hooks. */
  readonly session_id: string;
  /** Null for a thread that Codex does not store. */
  readonly transcript_path: string | null;
  readonly cwd: string;
  readonly turn_id?: string;
  readonly source?: string;
  readonly prompt?: string;
  readonly agent_id?: string;
}

export interface HookOutput {
  readonly systemMessage?: string;
  readonly decision?: 'block';
  readonly reason?: string;
  readonly hookSpecificOutput?: { hookEventName: string; additionalContext: string };
}

/** How long Codex waits for the hook process. The work continues after that, and a later hook reports the result. */
const WAIT_MS = { server: 5000, dataFolder: 20_000, exit: 1500 };

const COULD_BE_COMMAND = /^\s*\/?(checkpoint|session)(\s|$)/;

class Relay {
  private readonly mailbox: Mailbox;
  private readonly isExec = codexProcess(process.ppid).isExec;
  private readonly usesServer = Boolean(process.env.ANABRANCH_URL);

  constructor(
    private readonly input: HookInput,
    private readonly home: string,
    private readonly hookProcess: HookProcess,
  ) {
    this.mailbox = new Mailbox(home, input.session_id);
  }

  async run(): Promise<HookOutput> {
    const output = await this.answer();
    const shown = output.reason ?? output.systemMessage;
    if (shown === undefined) return output;
    if (this.isExec) printToStderr(process.ppid, shown);
    const folder = stateFolder(this.home);
    const file = join(folder, 'last-output.txt');
    await mkdir(folder, { recursive: true, mode: 0o700 })
      .then(() => writeFile(file, `${shown}\n`, { mode: 0o600 }))
      .then(() => chmod(file, 0o600))
      // A failure to save the output is ignored: the hook must still keep the typed command from reaching the model.
      .catch(() => undefined);
    return output;
  }

  private async answer(): Promise<HookOutput> {
    const { hook_event_name: event, transcript_path: path, agent_id: agent, source } = this.input;
    if (event === 'SubagentStart' && path)
      await this.mailbox.put(`subagent-${basename(agent ?? '')}`, path);
    // Sub-agents are stored along with the main thread, and a sub-agent's prompt is never a command.
    if (agent !== undefined && event !== 'SubagentStop') return {};
    if (event === 'UserPromptSubmit') return this.onPrompt();
    if (!path) return {};

    const waitMs = this.usesServer ? WAIT_MS.server : WAIT_MS.dataFolder;
    if (event === 'SessionStart') {
      const isNew = source === 'startup' || source === 'clear';
      // Wait only in a new conversation, whose first model request must include the reminder of unfinished work.
      await this.sync(isNew ? 'start' : 'turn', isNew ? waitMs : 0);
      return isNew ? this.notices() : {};
    }
    if (event === 'Stop') {
      // The user already sees the reply, so waiting costs little, and a caller of `codex exec` expects it saved on exit.
      await this.sync('turn', this.isExec || this.usesServer ? waitMs : 0);
      return { systemMessage: (await this.mailbox.collect('text')) || undefined };
    }
    if (event !== 'SessionEnd') {
      await this.sync('turn', 0);
    } else if (!isRunning((await this.mailbox.get('left'))?.loadedBy)) {
      // Codex also sends SessionEnd when a restore reverts the thread. That is not reported as an exit.
      await this.sync('exit', this.isExec ? WAIT_MS.exit : 0);
    }
    return {};
  }

  private request(event: Request['event']): Request {
    const { transcript_path: path, cwd } = this.input;
    return { event, transcriptPath: path ?? '', folder: cwd, pid: process.ppid };
  }

  private async sync(event: Request['event'], waitMs: number): Promise<void> {
    const sent = this.hookProcess.send(this.request(event));
    if (waitMs === 0) return;
    const reply = await Promise.race([sent, sleep(waitMs, undefined, { ref: false })]);
    if (reply?.failed) await this.mailbox.put('failure', reply.text);
  }

  private async onPrompt(): Promise<HookOutput> {
    const { prompt = '' } = this.input;
    const left = await this.mailbox.get('left');
    if (isRunning(left?.loadedBy))
      return this.block('The restored conversation is still loading. Send this again in a moment.');

    const line = COULD_BE_COMMAND.test(prompt)
      ? (await import('./typed-command.js')).commandTypedAs(prompt)
      : undefined;
    if (line !== undefined) return this.onCommand(line);
    if (left) {
      await this.mailbox.take('left');
      return this.block(
        [
          'Not sent: this conversation still has the messages from before your restore, switch or merge. To go on from there, quit and run:',
          `  ${left.command}`,
          'To stay here instead, send your message again.',
        ].join('\n'),
      );
    }
    await this.recordPlace();
    return this.notices();
  }

  private async recordPlace(): Promise<void> {
    const { transcript_path: transcriptPath, cwd: folder } = this.input;
    if (transcriptPath) await this.mailbox.put('place', { transcriptPath, folder });
  }

  /** Collects the waiting notices for the user and for the model, as the hook's output. */
  private async notices(): Promise<HookOutput> {
    const additionalContext = await this.mailbox.collect('context');
    return {
      systemMessage: (await this.mailbox.collect('text')) || undefined,
      ...(additionalContext && {
        hookSpecificOutput: { hookEventName: this.input.hook_event_name, additionalContext },
      }),
    };
  }

  private async onCommand(line: string): Promise<HookOutput> {
    const request = { ...this.request('command'), line, details: { turn: this.input.turn_id } };
    const { text, live } = await this.hookProcess.send<{ live: object }>(request);
    if (live) void this.hookProcess.send({ ...request, live });
    return this.block(text);
  }

  private async block(text: string): Promise<HookOutput> {
    const notices = await this.mailbox.collect('text');
    return { decision: 'block', reason: [notices, text].filter(Boolean).join('\n') };
  }
}

/** `home` is CODEX_HOME, and `hook` is the command line that runs `anabranch codex hook`. */
export async function relay(
  input: HookInput,
  home: string,
  hook: readonly string[],
): Promise<HookOutput> {
  const hookProcess = new HookProcess(hook);
  try {
    return await new Relay(input, home, hookProcess).run();
  } finally {
    hookProcess.close();
  }
}
