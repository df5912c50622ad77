// Real transcripts, which are not in this repository. ANABRANCH_TEST_SAMPLES names a folder of them.

import { readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';

const folder = process.env.ANABRANCH_TEST_SAMPLES;
const filesLike = (pattern) =>
  folder ? readdirSync(folder, { recursive: true }).filter((name) => pattern.test(name)) : ['none'];

const callsIn = ({ message }) =>
  (Array.isArray(message?.content) ? message.content : []).filter(
    ({ type }) => type === 'tool_use',
  );
const resultsIn = ({ message }) =>
  (Array.isArray(message?.content) ? message.content : []).flatMap(
    (block) => block.tool_use_id ?? [],
  );

/** Claude Code's conversation found another way: from the last message back, with hindsight. */
function fromTheLeaf(lines) {
  const messages = lines.filter(({ type }) => type === 'user' || type === 'assistant');
  const byId = new Map(lines.map((line) => [line.uuid, line]));
  const path = new Set();
  let line = messages.findLast(({ isSidechain }) => !isSidechain) ?? messages.at(-1);
  for (; line && !path.has(line); line = line.parentUuid && byId.get(line.parentUuid))
    path.add(line);
  const replies = new Set([...path].flatMap(({ message }) => message?.id ?? []));
  const kept = messages.filter((one) => path.has(one) || replies.has(one.message.id));
  const calls = new Set(kept.flatMap(callsIn).map(({ id }) => id));
  return messages.filter((one) => kept.includes(one) || resultsIn(one).some((id) => calls.has(id)));
}

/** Calls, and of them those without a result. */
const COUNTS = {
  'subagent-child': [24, 0],
  'growing-step2': [14, 0],
  'compact-missing-logical-parent': [81, 0],
  'parallel-progress-small': [6, 0],
  'growing-step1': [7, 1],
  'compact-2.0.76': [13, 0],
  'real-rewind': [2, 0],
  'long-102-calls': [102, 0],
};

(folder ? describe : describe.skip)('the files in ANABRANCH_TEST_SAMPLES', () => {
  let api;
  beforeAll(async () => ({ api } = await new Deployment().serve()));

  async function imported(name, change = (bytes) => bytes) {
    const file = change(readFileSync(join(folder, name)));
    const session = api.session();
    return { file, session, ...(await session.post('import', file)) };
  }

  test.each(filesLike(/\.jsonl$/))(
    '%s comes back byte for byte, however it is saved',
    async (name) => {
      const { file, session, format } = await imported(name);
      expect(format).toBe(basename(dirname(name)));
      expect((await session.file()).equals(file)).toBe(true);

      const saved = await imported(
        name,
        (bytes) => `\ufeff${String(bytes).replaceAll('\n', '\r\n\r\n')}`,
      );
      expect(await saved.session.texts()).toEqual(await session.texts());
      expect(String(await saved.session.file()) === saved.file).toBe(true);
    },
  );

  test.each(filesLike(/claude-code.*\.jsonl$/))(
    '%s has the conversation that ends in its last message',
    async (name) => {
      const { file, session, report } = await imported(name);
      const wanted = fromTheLeaf(
        String(file)
          .trim()
          .split('\n')
          .map((line) => JSON.parse(line)),
      );
      // Commands that share a parent are all kept, where a walk from the leaf finds only the last.
      const isSaid = ({ message }) => !/^<(command|local-command|bash)-/.test(message.content);
      const idsOf = (lines) => lines.filter(isSaid).map(({ uuid }) => uuid);
      expect(idsOf((await session.get('context')).messages)).toEqual(idsOf(wanted));
      expect(report.notes.filter(({ kind }) => kind === 'rewind')).toHaveLength(
        name.includes('rewind') ? 1 : 0,
      );
    },
  );

  test.each(Object.entries(COUNTS))(
    '%s has all its calls, on a fork too',
    async (start, counts) => {
      const { session } = await imported(filesLike(new RegExp(start))[0]);
      await session.fork('copy');
      const { messages, repairs } = await session.get('context', {
        ref: 'copy',
        for: 'openai-chat',
      });
      const calls = messages.flatMap(({ tool_calls }) => tool_calls ?? []);
      const kinds = repairs.map(({ kind }) => kind);
      expect([calls.length, kinds.filter((kind) => kind === 'closed_call').length]).toEqual(counts);
      expect(kinds).not.toContain('dropped_result');
    },
  );

  test('a log that has grown adds only the rest', async () => {
    const [first, second] = filesLike(/growing-step/).sort();
    const { session } = await imported(first);
    const grown = readFileSync(join(folder, second));
    expect((await session.post('import', grown)).report).toMatchObject({
      added: 25,
      forked: false,
    });
    expect((await session.file()).equals(grown)).toBe(true);
  });

  test.each(filesLike(/\.json$/))('%s comes back message for message', async (name) => {
    const document = JSON.parse(readFileSync(join(folder, name), 'utf8'));
    for (const run of [document].flat()) {
      const session = api.session();
      await session.post(
        'import',
        Array.isArray(document) ? run : readFileSync(join(folder, name)),
      );
      expect(await session.get('export', { as: 'messages' })).toEqual(
        run.messages ?? run.traj ?? run.history,
      );
    }
  });
});
