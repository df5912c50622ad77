import { randomUUID } from 'node:crypto';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { conversationIn } from '#formats';
import { withMembers } from '#json';
import { usageError } from '#terminal';
import type { Host, Prepared, Target } from '../kit/host.js';
import { copyPlugin, removePlugin } from '../kit/install.js';
import { exportedLines, LogFile } from '../kit/mirror/log-file.js';
import { waitForRow } from './lag.js';

const NAME = 'claude-code';

/** Claude Code loads the plugins in its skills folder, so none of its settings has to change. */
function pluginFolder(): string {
  const { CLAUDE_CONFIG_DIR: config = '' } = process.env;
  return join(config || join(homedir(), '.claude'), 'skills', 'anabranch');
}

/** Writes a new transcript of the same project. */
async function writeBeside(present: LogFile, { session, entry }: Target): Promise<Prepared> {
  const id = randomUUID();
  // Claude Code appends to the file that the lines' `sessionId` names, which would be the original.
  async function* lines(): AsyncGenerator<string> {
    for await (const { text, record } of exportedLines(session, entry, NAME))
      yield 'sessionId' in record ? withMembers(text, { sessionId: `"${id}"` }) : text;
  }
  const file = await LogFile.create(join(dirname(present.path), `${id}.jsonl`), lines());
  if ((await conversationIn(file.path)) !== 'main') {
    await file.remove();
    throw usageError('There is no conversation at that point. To start afresh, use /clear.');
  }
  return { id, load: id, cursor: await file.end(), discard: () => file.remove() };
}

export const claudeCode: Host = {
  name: NAME,
  commandPrefix: '/',

  async install(hook) {
    const folder = pluginFolder();
    await copyPlugin(NAME, folder, hook);
    return { folder, advice: ['Start Claude Code, and try: /session'] };
  },

  uninstall: () => removePlugin(pluginFolder()),

  open({ transcriptPath, folder, details }) {
    if (transcriptPath === '')
      throw usageError('Claude Code keeps no transcript of this conversation.');
    const file = new LogFile(transcriptPath);
    const lastRow = details?.lastRow;
    return {
      id: file.name,
      key: file.name,
      project: folder ?? dirname(transcriptPath),
      settle: async () => (typeof lastRow === 'string' ? waitForRow(file, lastRow) : undefined),
      stepsAfter: (cursor) => file.linesAfter(cursor),
      prepare: (target) => writeBeside(file, target),
    };
  },

  idOf: (line) => line.uuid,
  startsCompaction: (line) => line.subtype === 'compact_boundary',
};
