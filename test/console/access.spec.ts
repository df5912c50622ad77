import { beforeAll, expect, test } from '@jest/globals';
import {
  act,
  button,
  describeInBrowser,
  link,
  message,
  openConsole,
  region,
  says,
  showsEntries,
} from './browser.js';
import { Deployment } from '../support/deployment.js';
import { turns } from '../support/messages.js';
import { SECRET, token } from '../support/tokens.js';

describeInBrowser('the console of a server with tokens', () => {
  let url, root;
  beforeAll(async () => {
    const server = await new Deployment({ AUTH_SECRET: SECRET }).serve();
    [url, root] = [server.url, server.api.with(await token())];
  });

  async function signIn(page, bearer) {
    await page.getByLabel('Token').fill(bearer);
    await button(page, 'Sign in').click();
  }

  async function started(place) {
    const session = root.session();
    await session.append(turns(2));
    return { session, page: await openConsole(url, { session: session.key, ...place }) };
  }

  test('asks for a token, writes as its subject, and forgets all at sign-out', async () => {
    const { session, page } = await started();
    await signIn(page, 'not.a.token');
    await says(page.getByRole('alert'), /token/);
    const bearer = await token({ sub: 'Zoë', scope: 'read write' });
    await signIn(page, ` Bearer ${bearer} `);
    await says(page.getByRole('banner').first(), 'Zoë');
    await page.reload();
    const dialog = await act(page, 'e1', 'Fork');
    await dialog.getByLabel('Branch name').fill('mine');
    await button(dialog, 'Fork').click();
    await showsEntries(page, ['e1']);
    expect((await session.get('branches/mine')).createdBy).toEqual({ id: 'Zoë', verified: true });
    await session.append(turns(1), { branch: 'mine' });
    await showsEntries(page, ['e1', 'e3']);
    expect(
      page.url() + (await page.evaluate(() => JSON.stringify(localStorage) + document.cookie)),
    ).not.toContain(bearer);

    await button(page, 'Sign out').click();
    await button(page, 'Sign in').waitFor();
    expect(await page.evaluate(() => JSON.stringify(sessionStorage))).not.toContain(bearer);
    await signIn(page, await token({ session: 'another' }));
    await says(page.getByRole('alert'), /another/);
    await showsEntries(page, []);
  });

  test('asks again when the token expires', async () => {
    const { page } = await started();
    await signIn(page, await token({ exp: Math.floor(Date.now() / 1000) + 5 }));
    await says(page.getByRole('alert'), /expired/);
    await button(page, 'Sign in').waitFor();
  });

  test('offers a reader of one branch that branch, and nothing to write with', async () => {
    const { session, page } = await started();
    await session.fork('own', 'e1');
    await signIn(page, await token({ scope: 'read', session: session.key, branch: 'own' }));
    await showsEntries(page, ['e1']);
    await message(page, 'e1').hover();
    expect(await message(page, 'e1').getByRole('button').count()).toBe(0);
    await says(page.getByRole('main'), 'cannot see the tree');
  });

  test('lets a writer of one branch save a checkpoint at a message of another, and offers no fork', async () => {
    const { session, page } = await started({ ref: 'e1' });
    await session.fork('own');
    await signIn(page, await token({ scope: 'read write', session: session.key, branch: 'own' }));
    await message(page, 'e1').hover();
    await says(message(page, 'e1').getByRole('button'), /^Checkpoint Restore$/);
    await (await act(page, 'e1', 'Checkpoint')).getByLabel('Checkpoint name').fill('mine');
    await button(page, 'Save').click();
    await says(page.getByRole('status'), 'Saved checkpoint mine at e1');
    expect((await session.get('checkpoints/mine')).branch).toBe('own');
  });

  test('signs in where the browser forbids storage', async () => {
    const { page } = await started();
    await page.addInitScript(() => {
      for (const area of ['localStorage', 'sessionStorage'])
        Object.defineProperty(globalThis, area, {
          get() {
            throw new DOMException('Access is denied.', 'SecurityError');
          },
        });
    });
    await page.reload();
    await signIn(page, await token());
    await showsEntries(page, ['e1', 'e2']);
  });

  test('does not let the next effect take a click that was meant for the one just decided', async () => {
    const { session, page } = await started({ view: 'effects' });
    const [first, second] = [
      await session.queue({ needsApproval: true }),
      await session.queue({ needsApproval: true }),
    ];
    await signIn(page, await token({ scope: 'read approve' }));
    await message(page, second).waitFor();
    // A click in the very moment that the first has gone.
    await message(page, first).evaluate((card) => {
      const list = card.parentElement;
      new MutationObserver((_, observer) => {
        if (card.isConnected) return;
        observer.disconnect();
        list.querySelector('button.primary').click();
      }).observe(list, { childList: true });
    });
    await button(message(page, first), 'Approve').click();
    await says(region(page, 'Under way'), 'approved');
    await message(region(page, 'Waiting for approval'), first).waitFor({ state: 'detached' });
    await button(message(page, second), 'Deny').click();
    await says(region(page, 'Ended'), 'denied');
    expect((await session.all('effects')).map(({ status }) => status)).toEqual([
      'approved',
      'denied',
    ]);
  });

  test('shows an approver every digit of an effect, and records the decision', async () => {
    const { session, page } = await started();
    const { id: pay } = await session.post(
      'effects',
      '{"kind":"pay","needsApproval":true,"payload":{"account":12345678901234567891,"to":"\u202e4321"}}',
    );
    const mail = await session.queue({ needsApproval: true });
    await signIn(page, await token({ sub: 'bo', scope: 'read approve' }));
    await says(region(page, 'Transcript'), 'owns 2 open effects, 2 waiting for approval');
    await link(page, '2 open effects').click();
    await says(message(page, pay), '"account": 12345678901234567891, "to": "\\u202e4321"');
    await button(message(page, pay), 'Approve').click();
    await says(region(page, 'Under way'), /pay approved.*Approved by bo/);
    await message(region(page, 'Waiting for approval'), pay).waitFor({ state: 'detached' });
    await message(page, mail).getByLabel('Reason').fill('Too soon');
    await button(message(page, mail), 'Deny').click();
    await says(region(page, 'Ended'), 'Too soon');
    expect(await session.all('effects')).toMatchObject([
      { status: 'approved', decision: { actor: { id: 'bo', verified: true } } },
      { status: 'denied', decision: { reason: 'Too soon' } },
    ]);
  });
});
