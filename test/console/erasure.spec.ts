import { beforeAll, expect, test } from '@jest/globals';
import { button, describeInBrowser, link, message, openConsole, region, says } from './browser.js';
import { Deployment } from '../support/deployment.js';
import { assistant, user } from '../support/messages.js';

const SECRET = 'sk-live-0123456789';

describeInBrowser('the console, when a text is erased,', () => {
  let url, api;
  beforeAll(async () => {
    ({ url, api } = await new Deployment().serve());
  });

  const erase = (session) => session.as('ada').post('erasures', { text: SECRET });

  test('shows the new text in an open transcript, and who erased it', async () => {
    const session = api.session();
    await session.append([user(`Use ${SECRET} now`)]);
    const page = await openConsole(url, { session: session.key });
    await says(message(page, 'e1'), SECRET);
    await erase(session);
    await says(message(page, 'e1'), 'Use [erased] now');
    await says(page.getByRole('alert'), /ada.*erased text from main/);
    expect(await page.content()).not.toContain(SECRET);
    await link(page, 'Audit').click();
    await says(page.locator('main'), 'erased a text, which changed 1 stored text');
  });

  test('does not land an edit of a summary that held it', async () => {
    const session = api.session();
    await session.append([user('Look into it.')]);
    await session.fork('side');
    await session.append([assistant(`The key is ${SECRET}.`)], { branch: 'side' });
    const page = await openConsole(url, { session: session.key, view: 'merge' });
    await page.getByRole('checkbox', { name: /^side/ }).check();
    await button(page, 'Preview').click();
    const merge = region(page, 'Merge');
    await button(merge, 'Edit').click();
    await merge.getByLabel('Summary').fill(`Edited: ${SECRET}`);
    await erase(session);
    await says(merge, 'The key is [erased]');
    await button(merge, 'Land').click();
    await says(merge, 'Landed as');
    expect((await session.contents()).join()).not.toContain(SECRET);
    expect(await page.evaluate(() => JSON.stringify(sessionStorage))).not.toContain(SECRET);
  });
});
