import { once } from 'node:events';
import { createServer } from 'node:http';
import { beforeAll, expect, test } from '@jest/globals';
import {
  act,
  button,
  describeInBrowser,
  eventually,
  link,
  message,
  openConsole,
  region,
  says,
  showsEntries,
} from './browser.js';
import { Deployment } from '../support/deployment.js';
import {
  assistant,
  call,
  imageBlock,
  imagePart,
  range,
  result,
  text,
  turns,
  user,
} from '../support/messages.js';

const PIXEL =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

describeInBrowser('the console', () => {
  let url, api, deployment;
  beforeAll(async () => {
    deployment = new Deployment();
    ({ url, api } = await deployment.serve());
  });

  test('says how to get a first session in, then lists and finds sessions, and opens where the demo says', async () => {
    const page = await openConsole(url);
    await says(page.getByRole('main'), `anabranch demo --url ${url}`);
    const [address] = (await deployment.succeed(`demo --url ${url}`)).match(/http:\S+session=\S+/);
    await says(page.getByRole('row'), /a flaky checkout test.* 3 /);
    const other = api.session('nightly');
    await other.append(turns(1));
    await other.post('checkpoints/stuck', {
      notes: { nextAction: 'Ask ops', blockers: ['No access'] },
    });
    await page.getByLabel('Search sessions').fill('NIGHT');
    await says(
      page.locator('tbody'),
      /^nightly .*stuck blocked Ask ops 1 (just now|\d+ min. ago)$/,
    );
    await page.goto(address);
    await says(
      region(page, 'Branch graph'),
      /main .* merge .*left behind.*try-race.*try-timeout.*reproduced/,
    );
  });

  test('renders Markdown and images, folds reasoning, and loads a long message only when asked', async () => {
    const session = api.session();
    const large = Buffer.concat([Buffer.from(PIXEL, 'base64'), Buffer.alloc(50_000)]).toString(
      'base64',
    );
    const messages = [
      user([text('**Look** &amp; see:\n\n| a |\n|---|\n| 1 |'), imageBlock(PIXEL)]),
      assistant([
        { type: 'thinking', thinking: 'A private thought', signature: 'c2ln' },
        text(`${'word '.repeat(5000)}THE END`),
      ]),
      user([imageBlock(large)]),
      assistant(`${'- '.repeat(9000)}deep`),
    ];
    await session.append(messages, { format: 'anthropic' });
    const page = await openConsole(url, { session: session.key, at: 'e1' });
    await says(message(page, 'e1').locator('strong, td'), 'Look 1');
    await says(message(page, 'e1'), 'Look & see');
    await eventually(async () =>
      expect(
        await page
          .locator('article img')
          .evaluateAll((images) => images.map((one) => one.naturalWidth)),
      ).toEqual([1, 1]),
    );
    expect(await message(page, 'e2').textContent()).not.toMatch(/private|THE END/);
    await page.getByText('Reasoning').click();
    await button(page, 'This is cut short. Load all of it').click();
    await says(message(page, 'e2'), /A private thought.*THE END/);
    await says(message(page, 'e4').locator('pre'), '- - deep');
  });

  test('keeps the actions in sight at the end of a tall message, and a source with a long name can be ticked', async () => {
    const session = api.session();
    await session.append([...turns(100), assistant('line\n\n'.repeat(200))]);
    await session.fork('W'.repeat(255));
    const page = await openConsole(url, { session: session.key });
    await message(page, 'e101').waitFor();
    await eventually(async () => {
      await page.mouse.move(900, 500);
      expect((await message(page, 'e101').boundingBox()).y).toBeLessThan(0);
      const { y } = await button(page, 'Fork').boundingBox();
      expect(y).toBeGreaterThan(100);
      expect(y).toBeLessThan(200);
    });
    await link(page, 'Merge').click();
    expect((await page.getByRole('checkbox').boundingBox()).width).toBeGreaterThan(10);
  });

  test('says so, and shows a way on, when it cannot draw an answer', async () => {
    const session = api.session();
    await session.append(turns(1));
    const page = await openConsole(url);
    await page.route('**/graph', (route) => route.fulfill({ json: {} }));
    await page.goto(`${url}/?session=${session.key}`);
    await says(page.getByRole('alert'), 'could not show this');
    await link(page, 'go to the sessions').click();
    await says(page.getByRole('main'), session.key);
  });

  test('keeps markup, scripts and remote images inert in every view, and its policy would stop them too', async () => {
    const asked = [];
    const elsewhere = createServer((request, response) =>
      response.end(String(asked.push(request.url))),
    );
    await once(elsewhere.listen(0, '127.0.0.1').unref(), 'listening');
    const remote = `http://127.0.0.1:${elsewhere.address().port}/pixel.png`;
    const markup = `<img id=planted src=${remote} onerror=alert(1)><script>alert(2)</script>`;
    const name = '<svg/id=planted/onload=alert(3)>';
    const hostile = `${markup}\n\n![pixel](${remote}) [run](javascript:alert(4)) <a id=planted href=${remote}>x</a>\n\n<style>*{display:none}</style>`;
    const svg = `data:image/svg+xml;base64,${btoa('<svg xmlns="http://www.w3.org/2000/svg" onload="alert(5)"/>')}`;

    const session = api.session(markup).as(markup);
    await session.call('PUT', '', { title: markup, labels: [markup] });
    await session.append([
      user([text(hostile), imagePart(remote), imagePart(svg)]),
      call('c', markup, { command: markup }),
      result('c', hostile),
    ]);
    await session.post('branches', { name, title: markup });
    await session.append([assistant(hostile)], { branch: name });
    await session.call('PATCH', 'state', { branch: name, state: { model: markup } });
    const job = await session.merge([name], { summary: hostile });
    await session.post('checkpoints/mark', { notes: { nextAction: markup } });
    await session.queue({ kind: markup, payload: markup, needsApproval: true });

    const places = [
      {},
      { ref: name },
      { view: 'compare' },
      { view: 'merge' },
      { view: 'merge', job: job.id },
      { view: 'effects' },
      { view: 'audit' },
    ];
    const page = await openConsole(url);
    const isInert = async () => {
      await says(page.getByRole('main'), '<script>alert(2)</script>');
      await eventually(async () =>
        expect(await page.locator('.loading, .placeholder').count()).toBe(0),
      );
      expect(
        await page.locator('#planted, main :is(img, script, style), [href^=javascript]').count(),
      ).toBe(0);
    };
    for (const place of [
      {},
      { view: 'audit', actor: markup },
      ...places.map((one) => ({ session: markup, ...one })),
    ]) {
      await page.goto(`${url}/?${new URLSearchParams(place)}`);
      await isInert();
    }
    await link(page, 'Transcript').click();
    await says(await act(page, 'e1', 'Restore'), '<script>');
    await isInert();
    expect(page.faults).toEqual([]);

    const { headers } = await fetch(url);
    expect(headers.get('content-security-policy')).toMatch(/^default-src 'none'; /);
    await expect(page.evaluate((html) => (document.body.innerHTML = html), markup)).rejects.toThrow(
      /TrustedHTML/,
    );
    await page.evaluate(
      (src) => new Promise((onerror) => Object.assign(new Image(), { onerror, src })),
      remote,
    );
    await eventually(async () => expect(page.faults.join()).toContain('img-src'));
    page.faults.length = 0;
    expect(asked).toEqual([]);
  });

  test('opens a session of 20,000 messages and 200 branches, and goes anywhere in it, on a small part of it', async () => {
    const session = api.session();
    for (const from of [1, 10_001]) await session.append(turns(10_000, { from, tokens: 100 }));
    await Promise.all(range(200).map((at) => session.fork(`try-${at}`, `e${100 * at + 1}`)));
    await session.append([user('the last')], { branch: 'try-0' });

    const page = await openConsole(url);
    const received = new Set();
    await page.route('**/{transcript,diff,history,messages,context}?*', async (route) => {
      const response = await route.fetch();
      for (const [said] of (await response.text()).matchAll(/\bm\d+ pad/g)) received.add(said);
      await route.fulfill({ response });
    });
    await page.goto(`${url}/?session=${session.key}`);
    await message(page, 'e20000').waitFor();
    expect(received.size).toBeLessThanOrEqual(80);

    await region(page, 'Branch graph').press('End');
    await link(region(page, 'Branch graph'), 'try-1').waitFor();
    await region(page, 'Messages of transcript').press('Home');
    await message(page, 'e1').waitFor();
    await page.goto(`${url}/?session=${session.key}&at=e12345`);
    await eventually(async () =>
      expect((await message(page, 'e12345').boundingBox()).y).toBeLessThan(250),
    );
    expect((await message(page, 'e12345').boundingBox()).y).toBeGreaterThan(100);
    expect(await page.getByRole('listitem').count()).toBeLessThan(100);

    await page.goto(`${url}/?session=${session.key}&view=compare&other=try-0`);
    await showsEntries(region(page, 'Right'), ['e20001']);
    await says(region(page, 'Left'), /19,999 entries of its own.*m2 pad/);
    expect(received.size).toBeLessThan(500);
    await page.unrouteAll({ behavior: 'ignoreErrors' });
  });
});
