// Measures how soon the console shows a large session, and how smoothly it scrolls. Needs Chromium.

import assert from 'node:assert/strict';
import { Anabranch } from '#client';
import { launchBrowser } from '../test/console/launch-browser.js';
import { percentile } from './measuring.js';
import { startInstance } from './servers.js';

const [MESSAGES, BRANCHES, ROUNDS, FRAMES, PIXELS_A_FRAME] = [20_000, 200, 5, 300, 40];

const messageAt = (at) => ({
  role: at % 2 ? 'assistant' : 'user',
  content: `Message ${at}.\n\n${'- Some **words**, and `code` to read among them.\n'.repeat(1 + ((at * 7) % 13))}`,
});

/** Runs in the page. Returns each frame's duration, and whether a visible row was still missing. */
async function scroll(list, { frames, pixels }) {
  const seen = [];
  for (let last = await new Promise(requestAnimationFrame); seen.length < frames;) {
    list.scrollBy(0, pixels);
    const now = await new Promise(requestAnimationFrame);
    const { top, bottom } = list.getBoundingClientRect();
    const boxes = [...list.querySelectorAll('.placeholder')].map((row) =>
      row.getBoundingClientRect(),
    );
    seen.push({
      ms: now - last,
      hasGap: boxes.some((box) => box.bottom > top && box.top < bottom),
    });
    last = now;
  }
  return seen;
}

const { url } = await startInstance({});
const session = new Anabranch({ url }).session('large');
const onMain = MESSAGES - 5 * BRANCHES;
for (let from = 0; from < onMain; from += 1000)
  await session.append(Array.from({ length: 1000 }, (_, at) => messageAt(from + at)));
for (let at = 0; at < BRANCHES; at++) {
  await session.fork(`try-${at}`, { from: `e${1 + 90 * at}` });
  await session.append([0, 1, 2, 3, 4].map(messageAt), { branch: `try-${at}` });
}

const browser = await launchBrowser();
const opens = [];
const frames = { 'Messages of transcript': [], 'Branch graph': [] };
for (let round = 0; round < ROUNDS; round++) {
  const page = await browser.newPage({ viewport: { width: 1360, height: 800 } });
  await page.goto(`${url}/?session=large`, { waitUntil: 'commit' });
  const shown = await page.waitForFunction(
    (id) => document.querySelector(`article[aria-label$=" ${id}"]`) && performance.now(),
    `e${onMain}`,
  );
  const bytes = await page.evaluate(() =>
    performance
      .getEntriesByType('resource')
      .reduce(
        (sum, { name, encodedBodySize }) => sum + (name.includes('/v1/') ? encodedBodySize : 0),
        0,
      ),
  );
  opens.push({ ms: await shown.jsonValue(), bytes });
  for (const [name, seen] of Object.entries(frames)) {
    const list = page.getByRole('region', { name });
    const firstRow = () => list.getByRole('listitem').first().getAttribute('data-index');
    const before = await firstRow();
    const pixels = name === 'Branch graph' ? PIXELS_A_FRAME : -PIXELS_A_FRAME;
    seen.push(...(await list.evaluate(scroll, { frames: FRAMES, pixels })));
    assert(Math.abs((await firstRow()) - before) > 30, `${name} did not scroll`);
  }
  await page.close();
}
await browser.close();

const median = (field) =>
  percentile(
    opens.map((one) => one[field]),
    0.5,
  );
console.log(
  `Opens in ${Math.round(median('ms'))} ms, on ${Math.round(median('bytes') / 1000)} kB of answers.`,
);
for (const [name, seen] of Object.entries(frames)) {
  const lengths = [0.5, 0.95, 0.99].map((share) =>
    Math.round(
      percentile(
        seen.map(({ ms }) => ms),
        share,
      ),
    ),
  );
  const gaps = seen.filter(({ hasGap }) => hasGap).length;
  console.log(
    `${name}: frames of ${lengths.join(' / ')} ms (p50 / p95 / p99), ${gaps} of ${seen.length} with a row missing.`,
  );
}
process.exit();
