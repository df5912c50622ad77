// Sends a prompt to the conversation's model, through a `codex exec` that stores no thread.

import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { fieldsIn, listIn } from '#formats';
import type { Complete } from '../kit/plugin/ask.js';
import type { Request } from '../kit/protocol.js';
import { lastContext, lastProvider } from './last-turn.js';
import { codexProcess } from './plugin/codex-process.js';
import type { Thread } from './rollouts.js';

const TIMEOUT_MS = 240_000;

/** The transcript in the prompt may contain injected instructions, so the model gets no tools. */
const FEATURES_OFF = [
  'apps',
  'goals',
  'hooks',
  'image_generation',
  'memories',
  'model_catalog_lookup',
  'plugins',
  'shell_tool',
  'sleep_tool',
  'tool_suggest',
  'view_image',
];
const SETTINGS = [
  'agents.enabled=false',
  'approval_policy="never"',
  'notify=[]',
  'project_doc_max_bytes=0',
  'skills.include_instructions=false',
  'tools.experimental_request_user_input.enabled=false',
  'tools.update_plan.enabled=false',
  'web_search="disabled"',
];

/** Codex repeats the prompt on its standard error, so only a last line that reports an error is shown. */
function reasonOf(error: unknown): string {
  const { code, killed, stderr } = fieldsIn(error);
  if (code === 'ENOENT') return '"codex" is not on the PATH';
  const last = String(stderr).trimEnd().split('\n').at(-1) ?? '';
  return /^error/i.test(last) ? last : `codex exec ${killed ? 'took too long' : 'failed'}`;
}

export function completerFor(thread: Thread, { pid, folder }: Request): Complete {
  const { program, options } = codexProcess(pid);
  async function codex(args: readonly string[], input = ''): Promise<string> {
    const running = promisify(execFile)(program, args, {
      cwd: folder,
      env: { ...process.env, CODEX_HOME: thread.home, CODEX_EXEC_SERVER_URL: 'none' },
      timeout: TIMEOUT_MS,
      maxBuffer: 2 ** 26,
    });
    running.child.stdin?.on('error', () => undefined).end(input);
    const { stdout } = await running.catch((error: unknown) => {
      throw new Error(reasonOf(error));
    });
    return stdout.trim();
  }

  return async (prompt) => {
    const { model } = (await lastContext(thread.file)) ?? {};
    const provider = await lastProvider(thread.file);
    const listed = await codex([...options, '--disable', 'plugins', 'mcp', 'list', '--json']);
    const servers = listIn(JSON.parse(listed)).map(
      (server) => `${JSON.stringify(fieldsIn(server).name)}={enabled=false}`,
    );
    const settings = [
      ...SETTINGS,
      `mcp_servers={${servers.join()}}`,
      `model_provider=${JSON.stringify(provider)}`,
    ];
    const args = [
      ...['exec', ...options, '--ephemeral', '--skip-git-repo-check'],
      ...['--sandbox=read-only', `--model=${String(model)}`],
      ...FEATURES_OFF.flatMap((name) => ['--disable', name]),
      ...settings.flatMap((setting) => ['-c', setting]),
    ];
    return codex([...args, '-'], prompt);
  };
}
