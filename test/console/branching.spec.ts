import { beforeAll, expect, test } from '@jest/globals';
import {
  act,
  button,
  describeInBrowser,
  eventually,
  link,
  message,
  openConsole,
  placeOf,
  region,
  says,
  showsEntries,
} from './browser.js';
import { Deployment } from '../support/deployment.js';
import { assistant, calls, result, turns, user } from '../support/messages.js';

describeInBrowser('the console', () => {
  let url, api;
  beforeAll(async () => {
    ({ url, api } = await new Deployment({ ALLOWED_HOSTS: 'console.test' }).serve());
  });

  async function started(place = {}, options = {}) {
    const session = api.session(`team/a b?${Math.random()}#%`).as('ada');
    await session.append(turns(4));
    return { session, page: await openConsole(url, { session: session.key, ...place }, options) };
  }

  /** Its live events are left unanswered. A page that is refused them would look for itself. */
  async function deafen(page) {
    await page.route('**/events?*', () => undefined);
    await page.reload();
  }

  test('forks after a message or before it, and says who forked from where', async () => {
    const { session, page } = await started();
    let dialog = await act(page, 'e3', 'Fork');
    await dialog.getByLabel('Branch name').fill('main');
    await button(dialog, 'Fork').click();
    await says(dialog.getByRole('alert'), 'A branch is already named "main"');
    await dialog.getByLabel('Branch name').fill('idea/1');
    await dialog.getByLabel('Title').fill('Another way');
    await button(dialog, 'Fork').click();
    await says(
      region(page, 'Transcript'),
      /Another way · Forked from main at e3 by console.*idea\/1 was forked here/,
    );
    await showsEntries(page, ['e1', 'e2', 'e3']);
    expect(placeOf(page)).toEqual({ session: session.key, ref: 'idea/1' });

    await button(page, 'as console').click();
    await page.getByLabel('Name').fill('Zoë');
    await button(page, 'Use this name').click();
    dialog = await act(page, 'e3', 'Fork');
    await dialog.getByLabel('Branch name').fill('sooner');
    await dialog.getByLabel(/^Before it/).check();
    await button(dialog, 'Fork').click();
    await showsEntries(page, ['e1', 'e2']);
    expect((await session.all('branches')).slice(1)).toMatchObject([
      { name: 'idea/1', head: 'e3', title: 'Another way', createdBy: { id: 'console' } },
      { name: 'sooner', head: 'e2', title: null, createdBy: { id: 'Zoë' } },
    ]);
    await page.goBack();
    await showsEntries(page, ['e1', 'e2', 'e3']);
  });

  test('saves a checkpoint by keyboard alone, also where the page is no secure context', async () => {
    const session = api.session();
    await session.append(turns(4));
    const page = await openConsole(url.replace('127.0.0.1', 'console.test'), {
      session: session.key,
    });
    expect(await page.evaluate(() => isSecureContext)).toBe(false);
    await showsEntries(page, ['e1', 'e2', 'e3', 'e4']);
    await region(page, 'Messages of transcript').focus();
    for (const key of ['j', 'j', 'j', 'k', 'Tab', 'Tab', 'Enter']) await page.keyboard.press(key);
    await page.getByRole('dialog', { name: 'Checkpoint at e2' }).waitFor();
    await page.keyboard.type('here');
    await page.keyboard.press('Tab');
    await page.keyboard.type('Run the tests\n');
    await says(region(page, 'Transcript'), 'Next: Run the tests');
    expect(await session.get('checkpoints/here')).toMatchObject({
      entry: 'e2',
      notes: { nextAction: 'Run the tests' },
    });
    await eventually(async () =>
      expect(await page.evaluate(() => document.activeElement.dataset.index)).toBe('1'),
    );
  });

  test('shows what a restore will cancel and cannot undo before it restores, and keeps the path that it left', async () => {
    const session = api.session().as('ada');
    await session.call('PATCH', 'state', { state: { grants: ['deploy'] } });
    await session.append(turns(2));
    await session.call('PATCH', 'state', { state: { grants: [] } });
    const [sent, running] = [
      await session.queue({ payload: 'to bob' }),
      await session.queue({ payload: 'to cy' }),
    ];
    for (const step of [`${sent}/claim`, `${sent}/complete`, `${running}/claim`])
      await session.post(`effects/${step}`);
    const draft = await session.queue({ payload: 'to eve', needsApproval: true });
    await session.append([user('regrettable')]);
    const page = await openConsole(url, { session: session.key });

    const dialog = await act(page, 'e2', 'Restore');
    await says(
      dialog,
      /takes 2 messages out.*cancelled.*to eve.*Cannot be stopped.*to cy.*Cannot be undone.*to bob.*hold again "deploy"/,
    );
    expect(await session.eventTypes()).not.toContain('BranchRestored');
    await dialog.getByLabel('Restore with no grants at all').check();
    await button(dialog, 'Restore').click();
    await says(page.getByRole('status'), 'Restored main to e2, and cancelled 1 effect');
    await showsEntries(page, ['e1', 'e2', 'e6']);
    expect(await page.getByRole('alert').count()).toBe(0);
    expect((await session.get(`effects/${draft}`)).status).toBe('cancelled');
    expect((await session.get('context')).state).toEqual({});

    await says(region(page, 'Branch graph'), 'left behind regrettable');
    await link(region(page, 'Branch graph'), 'regrettable').click();
    await showsEntries(page, ['e1', 'e2', 'e3', 'e4', 'e5']);
    await button(await act(page, 'e5', 'Restore'), 'Restore').click();
    await eventually(async () =>
      expect(await session.contents()).toEqual(['m1', 'm2', 'regrettable']),
    );
  });

  test('follows appends, forks and a deletion as they happen, and stays on its branch when another is made active', async () => {
    const { session, page } = await started();
    await showsEntries(page, ['e1', 'e2', 'e3', 'e4']);
    await session.append([calls('c'), result('c', 'Error: no such table')]);
    await says(message(page, 'e6'), 'error bash run c Error: no such table');
    await session.as('bo').post('branches', { name: 'side', from: 'e2', switch: true });
    await session.as('bo').append([user('on the side')]);
    await says(region(page, 'Branch graph'), /side on the side e7 · user · bo/);
    await showsEntries(page, ['e1', 'e2', 'e3', 'e4', 'e5', 'e6']);

    await session.append(turns(100), { branch: 'main' });
    await message(page, 'e107').waitFor();
    await session.as('cy').call('DELETE', '');
    await session.append(turns(2));
    await says(page.getByRole('alert'), 'cy deleted this session');
    await showsEntries(page, []);
  });

  test('a pane whose branch was rewound says by whom, and writes nothing until it has caught up', async () => {
    const { session, page } = await started();
    await showsEntries(page, ['e1', 'e2', 'e3', 'e4']);
    await session.as('bo').restore('e1');
    await session.append([assistant('another way')]);
    await says(page.getByRole('alert'), 'bo restored main to e1');
    await says(region(page, 'Branch graph'), 'another way');
    await showsEntries(page, ['e1', 'e2', 'e3', 'e4']);
    await message(page, 'e3').hover();
    const isEnabled = (name) => button(page, name).isEnabled();
    expect(await Promise.all(['Checkpoint', 'Restore', 'Fork'].map(isEnabled))).toEqual([
      false,
      false,
      true,
    ]);

    await button(page, 'Show it as it is now').click();
    await showsEntries(page, ['e1', 'e5']);
    await button(await act(page, 'e1', 'Restore'), 'Restore').click();
    await showsEntries(page, ['e1']);
  });

  test('a pane that has not heard of a rewind is refused by the server', async () => {
    const { session, page } = await started();
    await deafen(page);
    const dialog = await act(page, 'e2', 'Restore');
    await says(dialog, 'takes 2 messages out');
    await session.as('bo').restore('e1');
    await session.append([assistant('another way')]);
    await button(dialog, 'Restore').click();
    await says(dialog.getByRole('alert'), /bo restored main to e1.*Nothing was written/);
    expect(await button(dialog, 'Restore').isEnabled()).toBe(false);
    expect(await session.contents()).toEqual(['m1', 'another way']);
  });

  test.each([
    ['Fork', 'Fork', 'main'],
    ['Checkpoint', 'Save', 'e4'],
  ])('%s does not reach another session that has taken the key', async (action, submit, ref) => {
    const { session, page } = await started({ ref });
    await deafen(page);
    const dialog = await act(page, 'e2', action);
    await session.call('DELETE', '');
    await session.append(turns(4, { from: 11 }));
    await dialog.getByLabel(/ name$/).fill('mine');
    await button(dialog, submit).click();
    await says(page.getByRole('alert'), 'This session has been deleted');
    expect(await session.eventTypes()).not.toContain('BranchForked');
    expect(await session.all('checkpoints')).toEqual([]);
  });

  test('on a checkpoint or an earlier place of a branch, acts on that branch and not on the one that wrote the message', async () => {
    const { session, page } = await started();
    await session.fork('side');
    await session.append([user('aside')], { branch: 'side' });
    await session.post('checkpoints/mark', { branch: 'side' });
    const visit = (ref) =>
      page.goto(`${url}/?${new URLSearchParams({ session: session.key, ref })}`);
    await visit('side~1');
    await (await act(page, 'e2', 'Checkpoint')).getByLabel('Checkpoint name').fill('early');
    await button(page, 'Save').click();
    await says(page.getByRole('status'), 'Saved');
    expect((await session.get('checkpoints/early')).branch).toBe('side');
    await visit('mark');
    await button(await act(page, 'e2', 'Restore'), 'Restore').click();
    await says(page.getByRole('status'), 'Restored side to e2');
    expect(await session.contents()).toHaveLength(4);
  });

  test('keeps the focus in the picker as it changes the ref, and closes a dialog on going back', async () => {
    const { session, page } = await started();
    await session.fork('one', 'e1');
    await session.fork('two', 'e2');
    await says(region(page, 'Branch graph'), 'two');
    await page.getByLabel('Ref of transcript').focus();
    for (const key of ['ArrowDown', 'ArrowDown']) await page.keyboard.press(key);
    await showsEntries(page, ['e1', 'e2']);
    await page.keyboard.press('ArrowDown');
    await page.keyboard.type('main~1\n');
    await showsEntries(page, ['e1', 'e2', 'e3']);
    expect(await page.locator('select.ref-picker:focus').count()).toBe(1);

    const dialog = await act(page, 'e3', 'Restore');
    await dialog.waitFor();
    await page.goBack();
    await showsEntries(page, ['e1', 'e2']);
    await page.goForward();
    await showsEntries(page, ['e1', 'e2', 'e3']);
    expect(await dialog.count()).toBe(0);
  });

  test('works by touch at the width of a phone, where no view is wider than the screen', async () => {
    const { session, page } = await started(
      {},
      { viewport: { width: 375, height: 700 }, hasTouch: true, isMobile: true },
    );
    await message(page, 'e2').tap();
    await button(page, 'Fork').tap();
    await page.getByLabel('Branch name').fill('x'.repeat(255));
    await button(page.getByRole('dialog'), 'Fork').tap();
    await button(page, 'Dismiss').tap();
    expect(await session.all('branches')).toHaveLength(2);
    for (const view of ['Graph', 'Transcript', 'Compare', 'Merge', 'Effects', 'Audit']) {
      await link(page.getByRole('navigation', { name: 'Views' }), view).tap();
      await says(page.getByRole('main'), /xxx|Nothing waits/);
      expect([view, await page.evaluate(() => document.documentElement.scrollWidth)]).toEqual([
        view,
        375,
      ]);
    }
  });
});
