import { beforeAll, expect, test } from '@jest/globals';
import {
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
import { assistant, calls, result, turns, user } from '../support/messages.js';

describeInBrowser('the console', () => {
  let url, api;
  beforeAll(async () => {
    ({ url, api } = await new Deployment().serve());
  });

  /** main is e1 and e2, `index` e3 to e5, and `upload` e6. */
  async function explored(place) {
    const session = api.session().as('ada');
    await session.append(turns(2));
    for (const name of ['index', 'upload']) await session.fork(name);
    await session.append(
      [calls('c'), result('c', 'Error: it is a view'), assistant('An index is impossible.')],
      { branch: 'index', usage: { prompt_tokens: 1200, completion_tokens: 34 } },
    );
    await session.append([assistant('The upload is what is slow.')], { branch: 'upload' });
    return { session, page: await openConsole(url, { session: session.key, ...place }) };
  }

  test('previews a merge beside its sources, lands the edited summary, and undoes it', async () => {
    const { session, page } = await explored({ view: 'merge' });
    for (const name of [/^index/, /^upload/]) await page.getByRole('checkbox', { name }).check();
    await button(page, 'Preview').click();
    const [merge, sources] = [region(page, 'Merge'), region(page, 'Sources')];
    await says(merge, 'An index is impossible. [e5]');
    await showsEntries(sources, ['e3', 'e4', 'e5']);
    await link(merge, 'e6').first().click();
    await says(sources.locator('.marked'), 'The upload is what is slow.');
    expect(await session.contents()).toEqual(['m1', 'm2']);

    await button(merge, 'Edit').click();
    await merge.getByLabel('Summary').fill('No index can help [e4].');
    await page.reload();
    await session.append([user('not previewed')], { branch: 'upload' });
    await says(merge, /No index can help.*Moved since this preview: upload/);
    await button(merge, 'Land').click();
    await says(merge, 'Landed as e8');
    expect((await session.contents()).at(-1)).toBe('No index can help [e4].');
    expect((await session.get('entries/e8')).covers).toEqual(['e3', 'e4', 'e5', 'e6']);

    await link(merge, 'e8').click();
    await link(message(page, 'e8'), 'e4').click();
    await says(sources.locator('.marked'), 'Error: it is a view');
    await button(merge, 'Undo').click();
    await says(page.getByRole('dialog'), /^Restore main to e2 It takes 2 messages/);
    await session.append([user('after the merge')]);
    await says(
      page.getByRole('dialog'),
      /All that came after it is taken out too.*takes 3 messages/,
    );
    await button(page.getByRole('dialog'), 'Restore').click();
    await says(merge, 'Undone');
    expect(await session.contents()).toEqual(['m1', 'm2']);
  });

  test('merges the messages themselves, and waits while the target has an open call', async () => {
    const { session, page } = await explored({ view: 'merge', from: 'upload' });
    await session.append([calls('open')]);
    await page.getByLabel('The messages themselves').check();
    await button(page, 'Preview').click();
    await button(page, 'Land').click();
    await says(region(page, 'Merge'), 'It lands once the call of bash has its result');
    await session.append([result('open')]);
    await link(region(page, 'Merge'), 'e9').click();
    await says(
      message(page, 'e9'),
      /The upload is what is slow.*First written by ada on upload as e6/,
    );
  });

  test('says what the checks did to a summary', async () => {
    const { session } = await explored({});
    const summary = "I'm sorry, but I can't help with that.";
    const { id } = await session.merge(['index'], { summary, checkSummary: true });
    const page = await openConsole(url, { session: session.key, view: 'merge', job: id });
    await says(
      region(page, 'Merge'),
      /The checks rejected an answer because it was a refusal.*It failed/,
    );
  });

  test('does not land a preview on a branch that has been rewound since, even after a reload', async () => {
    const { session, page } = await explored({ view: 'merge', from: 'index' });
    await button(page, 'Preview').click();
    await button(page, 'Land').waitFor();
    await session.as('bo').restore('e1');
    await page.reload();
    await says(page.getByRole('alert'), /bo restored main to e1.*cannot land/);
    expect(await button(page, 'Land').isEnabled()).toBe(false);
  });

  test('compares two branches, with their state and usage', async () => {
    const { session, page } = await explored({ view: 'compare', ref: 'index', other: 'upload' });
    await session.call('PATCH', 'state', {
      branch: 'upload',
      state: { model: 'small', contextWindow: 1000 },
    });
    await showsEntries(region(page, 'Left'), ['e3', 'e4', 'e5']);
    await showsEntries(region(page, 'Right'), ['e6', 'e7']);
    await says(region(page, 'Left'), 'used 1,200 tokens in, 34 out · state unchanged');
    await says(region(page, 'Right'), /of 1,000 tokens.*model not set → "small"/);
    await page.getByLabel('Ref of left').selectOption('Another ref…');
    await page.keyboard.type('index~2\n');
    await showsEntries(region(page, 'Left'), ['e3']);
    await page.getByLabel('Ref of right').selectOption('Another ref…');
    await page.keyboard.type('nowhere\n');
    await says(region(page, 'Right'), 'There is no branch or checkpoint "nowhere"');
    await showsEntries(region(page, 'Left'), ['e1', 'e2', 'e3']);
  });

  test('replays the session with the slider, and filters its events', async () => {
    const { session, page } = await explored({ view: 'audit' });
    await session.as('bo').restore('e1', { branch: 'index' });
    const [replay, timeline] = [region(page, 'Replay'), region(page, 'Timeline')];
    await says(replay, /bo restored it from e5 to e1.*4 entries left the path/);
    await showsEntries(replay, ['e1']);
    await page.getByRole('slider').fill('4');
    await says(replay, 'ada appended 3 messages');
    await showsEntries(replay, ['e1', 'e2', 'e3', 'e4', 'e5']);
    await page.keyboard.press('ArrowLeft');
    await says(replay, 'ada forked it from main (e2)');
    await button(page, 'Play').click();
    await says(replay, 'bo restored it');

    const revisions = (expected) =>
      eventually(async () =>
        expect(await timeline.locator('.revision').allTextContents()).toEqual(expected),
      );
    await page.getByLabel('Actor').fill('bo');
    await revisions(['6']);
    await page.getByLabel('Actor').fill('');
    await timeline.getByRole('combobox').selectOption('Forks and branches');
    await revisions(['2', '3']);
    await page.getByLabel('Until').fill('2001-01-01T00:00');
    await says(timeline, 'No events match');
  });
});
