// Codex records how each command ended in lines that no model is shown. Summaries read those too.

import { beforeAll, expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import { codex, item } from '../../support/log-lines.js';
import { listIn } from '../../support/summaries.js';

let api;
beforeAll(async () => ({ api } = await new Deployment().serve()));

const script = (id, input) =>
  codex.item({ type: 'custom_tool_call', call_id: id, name: 'exec', input });
const running = (id, ...commands) =>
  script(id, commands.map((cmd) => `await tools.exec_command({cmd: "${cmd}"});`).join('\n'));
const completed = (id) =>
  codex.item({
    type: 'custom_tool_call_output',
    call_id: id,
    output: 'Script completed\nWall time 0.1 seconds\nOutput:\n',
  });
const recorded = (fields) => codex.event('item_completed', { item: { id: 'exec-1', ...fields } });
const ending = (command, code) => ({
  command: ['/bin/bash', '-lc', command],
  exit_code: code,
  aggregated_output: '',
});
const ended = (command, code, fields) =>
  recorded({ type: 'CommandExecution', ...ending(command, code), ...fields });

const WORK = [
  ...codex.prompt('Set it up.'),
  ...[running('a', './fine', './silent'), ended('./fine', 0), ended('./silent', 3), completed('a')],
  script('b', 'for (const n of [1, 2]) await tools.exec_command({cmd: `./part ${n}`});'),
  ...[ended('./part 1', 0), ended('./part 2', 4), completed('b')],
  // This one ends after its script, and the next two run side by side.
  ...[running('c', './slow'), completed('c'), ended('./slow', 5)],
  ...[running('d', './left'), running('e', './right'), ended('./right', 6), ended('./left', 0)],
  ...[completed('d'), completed('e'), ended('./typed', 7, { source: 'user_shell' })],
  codex.item({ ...item.call('f'), arguments: '{"command":["./direct"]}' }),
  codex.event('exec_command_end', { call_id: 'f', ...ending('./direct', 8) }),
  codex.item(item.output('f', '')),
  script('g', 'await tools.apply_patch(patchFor(name)); await tools[mail.name]({ to });'),
  recorded({ type: 'FileChange', changes: { 'db/seed.sql': { type: 'add', content: 'x\n' } } }),
  recorded({
    type: 'McpToolCall',
    server: 'mail',
    tool: 'send',
    arguments: { to: 7 },
    status: 'failed',
    error: { message: 'no such box' },
  }),
  completed('g'),
];

async function sessionWithWork(branch) {
  const session = api.session();
  await session.append(
    [codex.header('Be Codex.'), ...codex.prompt('Hello.'), ...codex.reply('Hello!')],
    { format: 'codex' },
  );
  if (branch !== 'main') await session.fork(branch);
  await session.append([...WORK, ...codex.reply('Ready.'), ...codex.prompt('Thanks.')], {
    format: 'codex',
    branch,
  });
  return session;
}

test.each([
  ['merge', 'side', (session) => session.merge(['side'])],
  ['compaction', 'main', (session) => session.compact({ keepTokens: 1 })],
])(
  'a %s has the calls that only the hidden lines show to have failed',
  async (_, branch, summarize) => {
    const session = await sessionWithWork(branch);
    await summarize(session);
    const summary = (await session.said()).find((text) => text.includes('Failed tool calls'));
    const failed = listIn(summary, 'Failed tool calls').map((text) =>
      text.replace(/ \[e\d+\]\s+/, ': '),
    );
    expect(failed.sort()).toEqual([
      '`./direct`: Exit code 8',
      '`./part 2`: Exit code 4',
      '`./right`: Exit code 6',
      '`./silent`: Exit code 3',
      '`./slow`: Exit code 5',
      'mcp__mail__send(to: 7): no such box',
    ]);
    expect(summary).toContain('db/seed.sql');
  },
);
