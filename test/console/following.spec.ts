import { cpSync } from 'node:fs';
import { beforeAll, expect, test } from '@jest/globals';
import {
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
import { scratchFolder } from '../support/folders.js';
import { range, turns, user } from '../support/messages.js';
import { freePort } from '../support/servers/network.js';

const toEnd = (list) =>
  list.evaluate(
    ({ scrollHeight, scrollTop, clientHeight }) => scrollHeight - scrollTop - clientHeight,
  );

describeInBrowser('the console, while a session goes on,', () => {
  let url, api;
  beforeAll(async () => {
    ({ url, api } = await new Deployment().serve());
  });

  async function started(count, place) {
    const session = api.session();
    await session.append(turns(count));
    return { session, page: await openConsole(url, { session: session.key, ...place }) };
  }

  test('shows what happens while a view is loading for the first time', async () => {
    const { session, page } = await started(2);
    await showsEntries(page, ['e1', 'e2']);
    let held;
    await page.route('**/effects?*status=awaiting_approval*', (route) => (held = route), {
      times: 1,
    });
    await link(page, 'Effects').click();
    await eventually(async () => expect(held).toBeDefined());
    const response = await held.fetch();
    const effect = await session.queue({ needsApproval: true });
    await link(page, /^Effects\s*1$/).waitFor();
    await held.fulfill({ response });
    await message(page, effect).waitFor();
  });

  test('leaves a reader of earlier messages there, and follows for one at the end, also after a link to a message', async () => {
    const { session, page } = await started(100, { at: 'e40' });
    const list = region(page, 'Messages of transcript');
    const isAtTop = async () =>
      expect(
        (await message(page, 'e40').boundingBox()).y - (await list.boundingBox()).y,
      ).toBeCloseTo(48, -1);
    await eventually(isAtTop);
    await session.append(turns(50));
    await list.locator('[aria-setsize="150"]').first().waitFor();
    await isAtTop();

    await list.press('End');
    await message(page, 'e150').waitFor();
    await eventually(async () => expect(await toEnd(list)).toBeLessThan(2));
    await session.append(turns(50));
    await message(page, 'e200').waitFor();
  });

  test('leaves a reader in place on a ref that moves with its branch', async () => {
    const { session, page } = await started(100, { ref: 'main~1' });
    const list = region(page, 'Messages of transcript');
    await message(page, 'e99').waitFor();
    await list.press('Home');
    await message(page, 'e1').waitFor();
    await session.append(turns(2));
    await list.locator('[aria-setsize="101"]').first().waitFor();
    expect(await list.evaluate(({ scrollTop }) => scrollTop)).toBe(0);
  });

  test('keeps the focus on a head in the graph as it moves, and the rows in sight as others come above', async () => {
    const { session, page } = await started(60);
    const graph = region(page, 'Branch graph');
    await link(graph, 'main').focus();
    await session.append([user('a new head')]);
    await says(graph, 'a new head');
    expect(await graph.locator(':focus').allTextContents()).toEqual(['main']);

    for (const at of range(30)) await session.fork(`try-${at}`, `e${at + 1}`);
    await says(graph, 'try-29');
    await graph.press('End');
    await eventually(async () => expect(await toEnd(graph)).toBeLessThan(2));
    await graph.hover();
    const top = async () => (await link(graph, 'try-5').boundingBox()).y;
    const before = (await top()) + 100;
    await page.mouse.wheel(0, -100);
    await eventually(async () => expect(await top()).toBe(before));
    await session.fork('late', 'e50');
    await page.locator('option', { hasText: 'late' }).waitFor({ state: 'attached' });
    await eventually(async () => expect(await top()).toBe(before));
  });

  test('stops the audit at its revision once somebody scrolls it', async () => {
    const { session, page } = await started(2, { view: 'audit' });
    await says(region(page, 'Replay'), 'appended 2 messages');
    await region(page, 'Timeline').hover();
    await page.mouse.wheel(0, -100);
    await eventually(async () => expect(placeOf(page).revision).toBe('1'));
    await session.append(turns(3));
    await says(region(page, 'Timeline'), 'appended 3 messages');
    await says(page.getByRole('main'), '1 of 2');
    await showsEntries(region(page, 'Replay'), ['e1', 'e2']);
  });

  test('says that the server has gone back to a backup, and shows the restored history after a reload', async () => {
    const [deployment, backup, PORT] = [new Deployment(), scratchFolder(), await freePort()];
    await deployment.succeed('append --session s kept');
    cpSync(deployment.folder, backup, { recursive: true });
    await deployment.succeed('append --session s replacement', { settings: { DATA: backup } });
    const server = await deployment.serve({ PORT });
    const page = await openConsole(server.url, { session: 's' });
    await showsEntries(page, ['e1']);
    await server.api.session('s').append([user('lost')]);
    await says(message(page, 'e2'), 'lost');
    await server.stop();

    await deployment.serve({ PORT, DATA: backup });
    await says(page.getByRole('alert'), 'has gone back to a backup');
    await page.getByRole('button', { name: 'Reload' }).click();
    await says(message(page, 'e2'), 'replacement');
  });

  test('says that the server is away, and catches up when it is back', async () => {
    const deployment = new Deployment();
    const server = await deployment.spawnServer({ PORT: await freePort() });
    const session = server.api.session();
    await session.append(turns(2));
    const page = await openConsole(server.url, { session: session.key });
    await showsEntries(page, ['e1', 'e2']);
    server.child.kill('SIGKILL');
    await server.ended;
    await says(page.getByRole('status'), 'The server does not answer');
    await deployment.succeed(`append --session ${session.key} meanwhile`);
    await deployment.serve({ PORT: new URL(server.url).port });
    await showsEntries(page, ['e1', 'e2', 'e3']);
    await says(page.getByRole('status'), /^\s*$/);
  });
});
