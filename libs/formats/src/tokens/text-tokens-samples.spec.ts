import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { estimateText } from './text-tokens.js';

const folder = process.env.ANABRANCH_TEST_SAMPLES;

const SENT = /^(?:text|thinking|content|output|summary|command|title|url|cited_text)$/;
const ARGUMENTS = /^(?:input|arguments)$/;

/** Collects the texts sent to a model. It avoids the product's readers, whose bugs could hide a text. */
function textsIn(value, name = '') {
  if (typeof value === 'string') return SENT.test(name) || ARGUMENTS.test(name) ? [value] : [];
  if (Array.isArray(value)) return value.flatMap((item) => textsIn(item, name));
  if (value === null || typeof value !== 'object' || name === 'details') return [];
  if (ARGUMENTS.test(name)) return [JSON.stringify(value)];
  return Object.entries(value).flatMap(([key, inner]) => textsIn(inner, key));
}

function messageIn(line) {
  if (line.type === 'response_item') return line.payload;
  return line.type === 'compaction' ? line : line.message;
}

function transcriptsIn(file) {
  const text = readFileSync(join(folder, file), 'utf8');
  if (file.endsWith('.jsonl')) {
    const lines = text.split('\n').filter(Boolean);
    return [[file, lines.map((line) => messageIn(JSON.parse(line)))]];
  }
  const json = JSON.parse(text);
  return Array.isArray(json)
    ? json.map(({ traj }, run) => [`${file}, run ${run}`, traj])
    : [[file, json.messages ?? json.history]];
}

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const isFarOff = ({ estimated, counted }) => Math.abs(estimated - counted) > 0.15 * counted;

(folder ? test : test.skip)(
  'the estimate is within 15% of o200k_base for each transcript in ANABRANCH_TEST_SAMPLES, and for most long messages',
  async () => {
    const { countTokens } = await import('gpt-tokenizer/encoding/o200k_base');
    const measure = (texts) => ({
      estimated: sum(texts.map((text) => estimateText(text))),
      counted: sum(texts.map((text) => countTokens(text, { disallowedSpecial: new Set() }))),
    });
    const transcripts = readdirSync(folder, { recursive: true })
      .filter((file) => /\.jsonl?$/.test(file))
      .flatMap(transcriptsIn)
      .map(([name, messages]) => ({ name, sizes: messages.map((one) => measure(textsIn(one))) }));

    const totals = transcripts.map(({ name, sizes }) => ({
      name,
      estimated: sum(sizes.map(({ estimated }) => estimated)),
      counted: sum(sizes.map(({ counted }) => counted)),
    }));
    expect(totals.filter(isFarOff)).toEqual([]);

    const long = transcripts.flatMap(({ sizes }) => sizes).filter(({ counted }) => counted > 100);
    expect(long.filter(isFarOff).length).toBeLessThan(0.05 * long.length);
  },
);
