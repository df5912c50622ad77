import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from '@jest/globals';
import { inCheckout } from '../support/folders.js';

const PAGES = [
  'README.md',
  ...readdirSync(inCheckout('docs'), { recursive: true })
    .filter((file) => file.endsWith('.md'))
    .map((file) => join('docs', file)),
];

const proseOf = (page) => readFileSync(inCheckout(page), 'utf8').replace(/^```[^]*?^```/gm, '');

/** As GitHub makes them from headings. */
const anchorsOf = (page) =>
  [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

const linksIn = (page) =>
  [...proseOf(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].map(
    ([, path, anchor]) => ({ page, target: path ? join(dirname(page), path) : page, anchor }),
  );

test('every link in the manual leads to a file, and to a heading if it names one', () => {
  const links = PAGES.flatMap(linksIn);
  const isBroken = ({ target, anchor }) =>
    !existsSync(inCheckout(target)) || (anchor && !anchorsOf(target).includes(anchor));
  expect(links.length).toBeGreaterThan(PAGES.length);
  expect(links.filter(isBroken)).toEqual([]);
});

test('the README links to every page', () => {
  const linked = linksIn('README.md').map(({ target }) => target);
  expect(PAGES.filter((page) => page !== 'README.md' && !linked.includes(page))).toEqual([]);
});
