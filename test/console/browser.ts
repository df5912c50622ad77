import { afterAll, afterEach, describe, expect } from '@jest/globals';
import { BROWSER } from './find-browser.js';
import { launchBrowser } from './launch-browser.js';
import { until } from '../support/waiting.js';

export const describeInBrowser = BROWSER ? describe : describe.skip;

let browser;
const tabs = [];

/** Opens the console in a new page. An uncaught error, a CSP violation or a request to another origin fails the test. */
export async function openConsole(url, place = {}, options = {}) {
  browser ??= await launchBrowser();
  const page = await browser.newPage({ viewport: { width: 1360, height: 900 }, ...options });
  const faults = [];
  tabs.push({ page, faults });
  page.setDefaultTimeout(90_000);
  page.on('pageerror', (error) => faults.push(error.stack));
  page.on('dialog', (dialog) => faults.push(`A script said: ${dialog.message()}`));
  page.on(
    'console',
    (message) =>
      /Content Security Policy|Trusted/.test(message.text()) && faults.push(message.text()),
  );
  page.on('request', (request) => !request.url().startsWith(url) && faults.push(request.url()));
  await page.goto(`${url}/?${new URLSearchParams(place)}`);
  return Object.assign(page, { faults });
}

afterEach(async () => {
  const closed = tabs.splice(0);
  for (const { page } of closed) {
    // A request that a test intercepts may still be under way.
    await page.unrouteAll({ behavior: 'ignoreErrors' });
    await page.close();
  }
  expect(closed.flatMap(({ faults }) => faults)).toEqual([]);
});

afterAll(() => browser?.close());

/** Waits for an assertion to hold, and fails with its own message if it never does. */
export async function eventually(assertion) {
  let failure;
  const holds = () =>
    assertion().then(
      () => true,
      (error) => void (failure = error),
    );
  await until('it holds', holds).catch(() => Promise.reject(failure));
}

export const button = (within, name) => within.getByRole('button', { name, exact: true });
export const link = (within, name) => within.getByRole('link', { name, exact: true });
export const region = (page, name) => page.getByRole('region', { name, exact: true });
export const message = (within, id) => within.getByRole('article', { name: new RegExp(` ${id}$`) });

export const says = (locator, text) =>
  eventually(async () =>
    expect((await locator.allInnerTexts()).join('\n').replace(/\s+/g, ' ')).toMatch(text),
  );

export const showsEntries = (within, ids) =>
  eventually(async () =>
    expect(await within.locator('.byline .entry').allTextContents()).toEqual(ids),
  );

/** Opens the dialog of one of a message's actions. */
export async function act(page, id, action) {
  await message(page, id).hover();
  await button(message(page, id), action).click();
  return page.getByRole('dialog');
}

export const placeOf = (page) => Object.fromEntries(new URL(page.url()).searchParams);
