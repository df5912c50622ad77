import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { runSteps } from '#session-store';
import {
  assistant,
  call,
  imageBlock,
  imagePart,
  PNG,
  result,
  text,
  user,
} from '../../../../test/support/messages.js';
import { codecOf, Outliner, PROVIDERS, renderFor, Repairs, viewOf } from '../index.js';

const long = (units) =>
  fc
    .array(fc.constantFrom(...units), { minLength: 1, maxLength: 6 })
    .map((some) => some.join('').repeat(Math.ceil(700 / some.length)));
const words = long(['a', ' ', '\n', '"', '\\', '/', 'é', '😀', '\ud83d', '\u0001', '{']);
const base64 = long(['AAAA', 'b/+9', 'QUJD\n']).map((data) => PNG + data);

const FETCH = { type: 'server_tool_use', id: 's', name: 'web_fetch', input: {} };
const fetched = (page) => ({ type: 'web_fetch_tool_result', tool_use_id: 's', content: { page } });

const MESSAGES = {
  cline: (said) => [
    assistant([
      text(`Done. <attempt_completion><result>${said}</result></attempt_completion> Bye.`),
    ]),
    assistant([{ type: 'tool_use', id: 'a', name: 'attempt_completion', input: { result: said } }]),
  ],
  anthropic: (said, data) => [
    user(said),
    assistant(said),
    { role: 'system', content: said },
    user([imageBlock(data), text(said)]),
    user([imageBlock(data, 'image/jpeg')]),
    assistant([{ type: 'thinking', thinking: said, signature: data }, text(said)]),
    assistant([text(said), { type: 'tool_use', id: 'c', name: 'write', input: { said } }]),
    user([{ type: 'tool_result', tool_use_id: 'c', content: said, is_error: true }]),
    assistant([FETCH, fetched(said), text(said)]),
    assistant([fetched(said), { type: 'novel', said }, text(said)]),
    user([{ type: 'tool_result', tool_use_id: 'c', content: [text(said), imageBlock(data)] }]),
  ],
  'openai-chat': (said, data) => [
    user(said),
    assistant(said),
    user([imagePart(`data:image/png;base64,${data}`), text(said)]),
    user([imagePart(`data:image/gif;base64,${data}`)]),
    user([imagePart(`data:image/png;name=${'a'.repeat(600)};base64,${PNG}`)]),
    { ...call('c', 'write', { said }), content: said },
    result('c', said),
  ],
};

/** JSON as JavaScript, PHP and Python write it. */
const SPELLINGS = [
  (json) => json,
  (json) => json.replaceAll('/', '\\/'),
  (json) =>
    json.replace(
      /[\u0080-\uffff]/g,
      (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
    ),
];

function sourceOf(format, json, at = 0) {
  const view = viewOf(format, JSON.parse(json));
  return {
    entry: `e${at + 1}`,
    format,
    codec: codecOf(format),
    text: json,
    view,
    hasItsPrefix: true,
  };
}

const stored = fc
  .tuple(
    fc.constantFrom(...Object.keys(MESSAGES)),
    words,
    base64,
    fc.nat(),
    fc.constantFrom(...SPELLINGS),
  )
  .map(([format, said, data, choice, spell]) => {
    const choices = MESSAGES[format](said, data);
    return [format, spell(JSON.stringify(choices[choice % choices.length]))];
  });

async function rendered(provider, sources, restore = (json) => json) {
  const repairs = new Repairs();
  const { messages, ...rest } = await runSteps(renderFor(provider, sources, '{}', repairs));
  const texts = messages.map(({ entry, text }) => [entry, restore(text)]);
  return { ...rest, texts, repairs: repairs.list() };
}

test.each(PROVIDERS)('a request for %s is the same when it is made from outlines', (provider) =>
  fc.assert(
    fc.asyncProperty(fc.array(stored, { minLength: 1, maxLength: 8 }), async (messages) => {
      const sources = messages.map(([format, json], at) => sourceOf(format, json, at));
      const outliner = new Outliner();
      const outlines = sources.map((source, at) => outliner.outline(source, at).source);
      const tailsOf = (at) => outliner.outline(sources[at], at).tails;
      const restore = (json) =>
        Array.from(outliner.split(json), (part) =>
          typeof part === 'string' ? part : part.textFrom(tailsOf(part.message)),
        ).join('');
      expect(await rendered(provider, outlines, restore)).toEqual(
        await rendered(provider, sources),
      );
    }),
    { seed: 1, numRuns: 200 },
  ),
);

test.each(SPELLINGS)('an outline is short however long its blocks are (%#)', (spell) => {
  const said = 'é "a"\n'.repeat(50_000);
  const image = imageBlock(PNG + 'b/+9\n'.repeat(50_000));
  const message = user([image, text(said), fetched(said), { type: 'novel', said }]);
  const { source } = new Outliner().outline(
    sourceOf('anthropic', spell(JSON.stringify(message))),
    0,
  );
  expect(source.text.length + JSON.stringify(source.view).length).toBeLessThan(2500);
});
