// Times whole runs of the `anabranch` command, compared with a Node process that does nothing.
//
//   node bench/commands.js [rounds]

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { interleaved, messageAt, printRow, range, timed } from './measuring.js';
import { COMMAND, scratch, startInstance } from './servers.js';

const ROUNDS = Number(process.argv[2] ?? 11);

/** The home folder is new, so the first run starts without a code cache. */
function node(args, { input, ...settings } = {}) {
  const env = { PATH: process.env.PATH, HOME: scratch, ...settings };
  const ran = spawnSync(process.execPath, args, { env, input, encoding: 'utf8' });
  assert.deepEqual([ran.status, ran.stderr], [0, '']);
  return ran.stdout;
}

const transcriptPath = join(scratch, 'conversation.jsonl');
const lines = range(100).map((at) => {
  const message = messageAt(at);
  const parentUuid = at > 0 ? `line-${at - 1}` : null;
  return { type: message.role, uuid: `line-${at}`, parentUuid, sessionId: 'conversation', message };
});
writeFileSync(transcriptPath, lines.map((line) => `${JSON.stringify(line)}\n`).join(''));

function commandsOn(settings) {
  const slashCommand = JSON.stringify({
    event: 'command',
    line: 'session list',
    transcriptPath,
    dataRules: [],
  });
  return [
    () =>
      assert.match(
        node([COMMAND, 'claude-code', 'hook'], { ...settings, input: slashCommand }),
        /main/,
      ),
    () => assert.match(node([COMMAND, 'session', 'list', '-s', 'conversation'], settings), /main/),
  ];
}

const { url } = await startInstance({ DATA: join(scratch, 'served') });
const alone = commandsOn({ ANABRANCH_DATA: join(scratch, 'alone') });
const served = commandsOn({ ANABRANCH_DATA: join(scratch, 'client'), ANABRANCH_URL: url });
const first = await timed(alone[0]);
served[0]();

const [nothing, ...times] = await interleaved(ROUNDS, [
  () => node(['-e', '0']),
  ...alone,
  ...served,
]);
printRow('Median', 'ms', 'Times `node -e 0`', 'Goal');
printRow('`node -e 0`', nothing, '', '');
for (const [name, time, goal] of [
  ['`session list`, with no server', times[1], 12],
  ['`session list`, with a server', times[3], 4],
  ['`/session list` in a host, with no server', times[0], 12],
  ['`/session list` in a host, with a server', times[2], 4],
  ['The first run of all, with no server and no code cache', first, ''],
])
  printRow(name, time, time / nothing, goal);
process.exit();
