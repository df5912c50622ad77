// Real transcripts are other people's, and are not in the repository. ANABRANCH_TEST_SAMPLES names a
// folder of them, with a folder for each tool.

import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, jest, test } from '@jest/globals';
import fc from 'fast-check';
import { Deployment } from '../../support/deployment.js';
import { range } from '../../support/messages.js';
import { refusalOf } from '../../support/providers/provider-rules.js';
import { anyBranch, MOVES, numbers } from '../../support/random/random-history.js';
import { importInto, rendered, requestFrom, TARGETS } from '../../support/providers/rendering.js';

const { ANABRANCH_TEST_SAMPLES: folder, ANABRANCH_TEST_SEED: seed = 1 } = process.env;
const files = folder
  ? readdirSync(folder, { recursive: true }).filter((name) => /\.jsonl?$/.test(name))
  : [];

// A log of 1,500 lines has 3,000 contexts, of up to a megabyte each.
jest.setTimeout(1_800_000);

/** The request bodies in a JSON file. A tool's log has none. */
function bodiesIn(name, file) {
  if (name.endsWith('.jsonl')) return [undefined];
  return [JSON.parse(file)].flat().map(({ messages, traj, history, system, tools }) => ({
    system,
    tools,
    messages: messages ?? traj ?? history,
  }));
}

const FIELDS_WITH_INPUT = ['content', 'text', 'output', 'data', 'image_url', 'url', 'source'];

/** The texts and images at any depth of a message. */
function inputsIn(value) {
  if (typeof value === 'string')
    return value.trim() === '' ? [] : [value.replace(/^data:.*?,/, '')];
  if (Array.isArray(value)) return value.flatMap(inputsIn);
  return value ? FIELDS_WITH_INPUT.flatMap((field) => inputsIn(value[field])) : [];
}

function promptsAndResults({ messages }) {
  return messages
    .map((stored) => stored.message ?? stored.payload ?? stored)
    .filter(({ role, type }) => role !== 'assistant' && !/reasoning|agent_message/.test(type))
    .flatMap((message) => inputsIn([message, message.type === 'user_message' && message.message]));
}

if (!folder)
  test.skip('real transcripts (set ANABRANCH_TEST_SAMPLES to a folder of them)', () => {});
else
  describe('real transcripts', () => {
    let api;
    beforeAll(async () => ({ api } = await new Deployment().serve()));

    test('are in the folder', () => expect(files).not.toEqual([]));

    for (const name of files)
      describe(name, () => {
        const runs = [];
        beforeAll(async () => {
          const file = readFileSync(join(folder, name));
          const bodies = bodiesIn(name, file);
          for (const [run, body] of bodies.entries()) {
            const session = api.session();
            const { format, head } = await importInto(
              session,
              file,
              bodies.length > 1 ? { run } : {},
            );
            runs.push({ session, body, format, last: Number(head.slice(1)) });
          }
        });

        test('is accepted by each provider at every entry', async () => {
          for (const { session, last } of runs)
            for (const at of range(last + 1))
              await Promise.all(TARGETS.map((to) => rendered(session, to, { ref: `e${at}` })));
        });

        test('keeps its prompts, results and images, and all of it where it is valid', async () => {
          for (const { session, body, format } of runs) {
            const inputs = promptsAndResults(await session.get('context'));
            for (const provider of TARGETS) {
              const { system, tools, messages, repairs } = await rendered(session, provider);
              const sent = inputsIn([system, messages]).join('\n');
              expect(inputs.filter((input) => !sent.includes(input))).toEqual([]);
              if (provider === format && !refusalOf(provider, requestFrom(body)))
                expect({ system, tools, messages, repairs }).toEqual({ ...body, repairs: [] });
            }
          }
        });

        test('is accepted after random forks, restores, merges and compactions', async () => {
          const move = fc.tuple(fc.constantFrom(...Object.values(MOVES)), fc.nat(20), numbers);
          for (const [run, { session }] of runs.entries()) {
            const numRuns = runs.length > 1 ? 5 : 40;
            const moves = fc.sample(fc.noBias(move), { seed: Number(seed) + run, numRuns });
            await MOVES.fork(session, 'main', moves[0][2]);
            for (const [make, branch, given] of moves) {
              const ref = await anyBranch(session, branch);
              await make(session, ref, given);
              for (const query of [{ ref }, { ref, maxTokens: given[2] + 1 }])
                await Promise.all(TARGETS.map((to) => rendered(session, to, query)));
            }
          }
        });
      });
  });
