// An instance of a fleet that starts without a catalog, and has a long log to read.

import { expect, test } from '@jest/globals';
import { scratchFolder } from '../support/folders.js';
import { range, user } from '../support/messages.js';
import { inWorld } from './simulation/world.js';

/** The simulation gives an instance its own log. The setting only tells the instance that it is one of a fleet. */
const IN_A_FLEET = { esdbUrl: 'esdb://127.0.0.1:1?tls=false' };

test('it serves and deletes sessions at once, refuses a list rather than hold it, and then lists everything', () =>
  inWorld(async (world) => {
    const { api: older } = await world.start({ sweeps: false });
    await older.session('doomed').append([user('MARK')]);
    await older.session('kept').append([user('a')]);
    await older.session('kept').fork('side');
    // Records of another kind make the log long at little cost.
    const padding = range(100_000).map((at) => ({
      id: `${at}`,
      type: '',
      header: '',
      payload: Buffer.alloc(0),
    }));
    for (let at = 0; at < padding.length; at += 10_000)
      await world.log.append('other', at - 1, padding.slice(at, at + 10_000));
    await older.session('last').append([user('z')]);
    world.network.delayMs = () => 20;

    const { api } = await world.start({ ...IN_A_FLEET, data: scratchFolder() });
    await api.session('doomed').call('DELETE', '');
    expect(world.log.holds('MARK')).toBe(false);
    await api.session('kept').append([user('b')], { branch: 'side' });
    expect(await api.session('kept').merge(['side'], { summary: 'Done.' })).toMatchObject({
      status: 'done',
    });
    expect((await api.send('GET', '/v1/sessions')).json).toMatchObject({
      code: 'unavailable',
      detail: expect.stringMatching(/has read \d+% of the log/),
    });

    const listed = await world.until(
      'it lists',
      async () => (await api.send('GET', '/v1/sessions')).json.items,
    );
    expect(listed.map(({ key }) => key)).toEqual(['kept', 'last']);
  }));
