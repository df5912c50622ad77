// A session's first write stores its chunks, and then its writer dies or stalls before it appends the events.

import { describe, expect, test } from '@jest/globals';
import { user } from '../support/messages.js';
import { LARGE } from './simulation/commands.js';
import { inWorld } from './simulation/world.js';

const HOUR_MS = 3_600_000;
const FILE = { 'content-type': 'application/octet-stream' };

const isChunk = ({ method, args }) => method === 'append' && args[0].startsWith('chunks-');
const isEvent = ({ method, args }) => method === 'append' && args[0].startsWith('session-');

/** Starts a large append on an instance of its own, which dies when it sends the events. */
async function crashIn(world, key) {
  const writer = await world.start({ sweeps: false });
  world.network.faultOf = (call) =>
    call.instance === writer && isEvent(call) ? 'crash before' : undefined;
  await writer.api.session(key).send('POST', 'messages', { messages: [user(LARGE)] });
  expect([writer.isDead, world.log.holds('large large')]).toEqual([true, true]);
}

/** Lets an hour pass without the sweeps of each of its seconds. */
async function anHourLater(world, server) {
  world.clock.pause(server);
  await world.sleep(HOUR_MS);
  world.clock.resume(server);
  await world.sleep(5000);
}

test.each([
  ['a new key', () => undefined],
  [
    'a key that was deleted before',
    async (session) => {
      await session.append([user('earlier')]);
      await session.call('DELETE', '');
    },
  ],
])('the chunks that a crash leaves under %s are removed after an hour', (_, prepare) =>
  inWorld(async (world) => {
    const server = await world.start();
    const session = server.api.session('s');
    await prepare(session);
    await crashIn(world, 's');
    await world.sleep(5000);
    expect(world.log.holds('large large')).toBe(true);

    await anHourLater(world, server);
    expect(world.log.holds('large large')).toBe(false);
    expect(await server.api.all('/v1/sessions')).toEqual([]);
    await session.append([user('later')]);
    expect(await session.contents()).toEqual(['later']);
    expect((await session.get('verify')).ok).toBe(true);
  }),
);

test('without a server, they are removed by a command that lists sessions', () =>
  inWorld(async (world) => {
    await crashIn(world, 's');
    await world.sleep(HOUR_MS + 1);
    const command = await world.start({ sweeps: false });
    await command.api.get('/v1/sessions');
    await command.app.close();
    world.living.delete(command);
    expect(world.log.holds('large large')).toBe(false);
  }));

test('a write that was repeated after the crash keeps its chunks, and its session', () =>
  inWorld(async (world) => {
    const server = await world.start();
    await crashIn(world, 's');
    const session = server.api.session('s');
    await session.append([user(LARGE)]);
    await anHourLater(world, server);
    expect(await session.eventTypes()).toEqual(['SessionCreated', 'MessagesAppended']);
    expect((await session.contents())[0] === LARGE).toBe(true);
  }));

test.each([
  ['before the sweep sends its deletion', isEvent, ['SessionCreated', 'MessagesAppended']],
  [
    'after its chunks were removed',
    () => false,
    ['SessionDeleted', 'SessionCreated', 'MessagesAppended'],
  ],
])('a writer that stalls for an hour and goes on %s loses nothing', (_, holdsSweep, types) =>
  inWorld(async (world) => {
    const [server, writer] = [await world.start(), await world.start({ sweeps: false })];
    let chunks = 0;
    world.network.onServed = (call) => {
      if (call.instance === writer && isChunk(call) && ++chunks === 2) world.clock.pause(writer);
    };
    // The sweep has decided to delete by the time that its append is held up on the network.
    let isHeld = false;
    world.network.faultOf = (call) => {
      if (call.instance !== server || isHeld || !holdsSweep(call)) return undefined;
      isHeld = true;
      world.clock.pause(server);
      world.clock.resume(writer);
      return 'request late';
    };
    const written = writer.api.session('s').append([user(LARGE)]);
    await world.until('the chunks are stored', () => chunks === 2);
    await anHourLater(world, server);
    expect(world.log.holds('large large')).toBe(isHeld);
    if (!isHeld) world.clock.resume(writer);
    await written;
    world.clock.resume(server);
    await world.sleep(5000);

    const session = server.api.session('s');
    expect(await session.eventTypes()).toEqual(types);
    expect((await session.contents())[0] === LARGE).toBe(true);
    expect((await session.get('verify')).ok).toBe(true);
  }),
);

describe.each([
  ['a new key', 0],
  ['a key that was deleted twice', 2],
])('a bundle of %s, whose import dies after its first chunks', (_, deletions) => {
  async function failedImport(world) {
    const server = await world.start();
    const source = server.api.session('source');
    for (let at = 0; at < deletions; at++) {
      await source.append([user('earlier')]);
      await source.call('DELETE', '');
    }
    await source.append([user(LARGE)]);
    const bundle = Buffer.from((await source.send('GET', 'export?format=anabranch')).text);
    await source.call('DELETE', '');
    expect(world.log.holds('large large')).toBe(false);

    const writer = await world.start({ sweeps: false });
    let hasChunks = false;
    world.network.faultOf = (call) => {
      if (call.instance !== writer) return undefined;
      hasChunks ||= isChunk(call);
      return hasChunks && isEvent(call) ? 'crash before' : undefined;
    };
    await writer.api.session('s').send('POST', 'import', bundle, FILE);
    expect([writer.isDead, world.log.holds('large large')]).toEqual([true, true]);
    return { server, bundle, session: server.api.session('s') };
  }

  test('can be imported again after an hour', () =>
    inWorld(async (world) => {
      const { server, bundle, session } = await failedImport(world);
      await anHourLater(world, server);
      expect((await session.send('POST', 'import', bundle, FILE)).status).toBe(200);
      expect((await session.contents())[0] === LARGE).toBe(true);
      expect((await session.get('verify')).ok).toBe(true);
    }));

  test('loses them when a session with that key is next deleted', () =>
    inWorld(async (world) => {
      const { session } = await failedImport(world);
      await session.append([user('another')]);
      await session.call('DELETE', '');
      expect(world.log.holds('large large')).toBe(false);
    }));
});
