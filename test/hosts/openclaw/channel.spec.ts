// The real Gateway with a chat channel: what the channel is given, and what each of its users can reach.

import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { Anabranch } from '#client';
import { startAgentModelStandIn } from '../../support/agents/agent-model-stand-in.js';
import { Deployment } from '../../support/deployment.js';
import { scratchFolder } from '../../support/folders.js';
import { freePort } from '../../support/servers/network.js';
import { until } from '../../support/waiting.js';
import { ChannelStandIn } from './channel.js';
import { installOpenClaw } from './gateway.js';

let model, channel, store, port, server, client, openClaw, gateway;

async function startServer() {
  server = await store.spawnServer({ PORT: port });
}

beforeAll(async () => {
  [model, channel] = [await startAgentModelStandIn(), await ChannelStandIn.start()];
  [store, port] = [new Deployment(), await freePort()];
  await startServer();
  client = new Anabranch({ url: server.url });

  const home = scratchFolder();
  const configure = (config) => ({
    ...channel.addTo(config),
    session: { dmScope: 'per-channel-peer' },
    tools: { profile: 'messaging', toolSearch: false },
  });
  openClaw = await installOpenClaw(home, model.url, { configure });
  const file = join(openClaw.state, 'openclaw.json');
  writeFileSync(file, `// As a user might save it.\n${readFileSync(file, 'utf8')}`);
  await store.succeed('openclaw install', { variables: { HOME: home } });
  // This is how the command says to reach a Gateway that runs as a service.
  writeFileSync(join(openClaw.state, '.env'), `ANABRANCH_URL=${server.url}\n`);
  gateway = await openClaw.startGateway();
}, 600_000);

afterAll(async () => {
  await gateway?.stop();
  channel.close();
  model.close();
});

/** The model repeats the last word that is marked with two plus signs, unless a test has queued another reply. */
let replies;
beforeEach(() => {
  replies = [];
  model.respond = (request) => {
    if (!request.tools?.length) return 'A title';
    return (
      replies.shift()?.() ??
      `Re ${JSON.stringify(request.messages)
        .match(/(?<=\+\+)[\w-]+/g)
        .at(-1)}`
    );
  };
  channel.statusFor = () => 200;
  channel.review = () => undefined;
});

const keyOf = (user) => `agent:main:standin:direct:${user}`;
const sessionOf = (user) => client.session(keyOf(user));
const ask = (user, word) => channel.say(user, `++${word}`);

async function expectEffects(user, ...expected) {
  let statuses;
  await until(`the effects are ${expected}`, async () => {
    const { items } = await sessionOf(user).effects();
    items.sort((a, b) => a.id.slice(2) - b.id.slice(2));
    statuses = items.map(({ status }) => status);
    return `${statuses}` === `${expected}`;
  }).catch(() => undefined);
  expect(statuses).toEqual(expected);
}

/** Starts a chat with one answered message, and a checkpoint named `base`. */
async function startChat(user) {
  expect(await ask(user, 'hello')).toBe('Re hello');
  expect(await channel.say(user, '/checkpoint save base')).toContain('base');
}

/** Something that waits: `reached` resolves when it is called, and it answers once it is released. */
function pause() {
  let reach, release;
  const reached = new Promise((resolve) => (reach = resolve));
  const released = new Promise((resolve) => (release = resolve));
  return { wait: () => (reach(), released), reached, release };
}

/** Starts a turn, and stops it while the model is being asked. `finish` gives the model's reply. */
async function startSlowTurn(user) {
  const { wait, reached, release } = pause();
  replies.push(wait);
  const turn = ask(user, 'slow');
  await reached;
  return { finish: (reply) => (release(reply), turn) };
}

/** Has the second reply of a chat wait in OpenClaw's queue. */
async function leaveWaiting(user) {
  channel.statusFor = (text) => (text.includes('waits') ? 503 : 200);
  await ask(user, 'waits');
  await expectEffects(user, 'completed', 'failed', 'queued');
}

const sendTo = (target, message) => ({
  call: { name: 'message', input: { action: 'send', channel: 'standin', target, message } },
});

const restoreInChat = async (user) =>
  expect(await channel.say(user, '/checkpoint restore base')).toContain('Restored main to base');
const restoreOnCommandLine = (user) =>
  store.succeed(`checkpoint restore base --session ${keyOf(user)} --url ${server.url}`);
const restoreThroughApi = (user) => sessionOf(user).restore('base');

describe('sends', () => {
  test('a reply and a message of the tool are effects, completed or failed as the channel says', async () => {
    await startChat('ada');
    replies.push(() => sendTo('zoe', 'For Zoe'));
    expect(await ask('ada', 'tell')).toBe('Re tell');
    expect(channel.textsTo('zoe')).toEqual(['For Zoe']);
    channel.statusFor = () => 403;
    expect(await ask('ada', 'refused')).toBe('');
    await expectEffects('ada', 'completed', 'completed', 'completed', 'failed');
    const { items } = await sessionOf('ada').effects();
    expect(items.map(({ payload }) => payload)).toContainEqual({
      channel: 'standin',
      to: 'zoe',
      tool: 'message',
    });
    channel.statusFor = () => 200;
    expect(await channel.say('ada', '/checkpoint restore base')).toContain('Not undone: 2 effects');
  });

  test.each([
    ['in the chat', 'bob', restoreInChat],
    ['on the command line', 'cy', restoreOnCommandLine],
  ])(
    'a run that began before a restore %s sends nothing, and the next one does',
    async (_, user, restore) => {
      await startChat(user);
      const { finish } = await startSlowTurn(user);
      await restore(user);
      await finish(sendTo(`friend-of-${user}`, 'Too late'));
      expect(await ask(user, 'again')).toContain('Re again');
      expect(channel.textsTo(`friend-of-${user}`)).toEqual([]);
      expect(channel.textsTo(user).join()).not.toMatch(/Re slow|couldn't produce/);
    },
  );

  test('a reply that another plugin holds up until after a restore does not go out', async () => {
    await startChat('dee');
    const { wait, reached, release } = pause();
    channel.review = wait;
    const turn = ask('dee', 'held');
    await reached;
    await restoreThroughApi('dee');
    release();
    expect(await turn).toBe('');
    await expectEffects('dee', 'completed', 'failed');
  });

  test("a restore takes its chat's sends out of OpenClaw's queue, and the others are retried", async () => {
    for (const user of ['eve', 'fay', 'gus']) await startChat(user);
    await leaveWaiting('eve');
    const answer = await channel.say('eve', '/checkpoint restore base');
    expect(answer).toContain('Cancelled 1 effect');
    expect(answer).not.toContain('Not undone');

    await leaveWaiting('fay');
    await restoreThroughApi('fay');

    await leaveWaiting('gus');
    await channel.reconnect();
    await expectEffects('gus', 'completed', 'failed', 'completed');
    expect(channel.delivered.filter(({ text }) => text.includes('waits'))).toEqual([
      { to: 'gus', text: 'Re waits' },
    ]);
  });

  test('in an outage replies go out, but not one that is known to be stale or that waits as an effect', async () => {
    for (const user of ['hal', 'ivy', 'jo']) await startChat(user);
    const stale = await startSlowTurn('hal');
    await restoreThroughApi('hal');
    // The plugin learns of the restore when it blocks this call.
    const last = pause();
    replies.push(last.wait);
    const staleTurn = stale.finish(sendTo('friend-of-hal', 'Too late'));
    await last.reached;
    expect(JSON.stringify(model.requests.at(-1))).toContain('Anabranch stopped this send');
    await leaveWaiting('ivy');

    await server.end('SIGKILL');
    last.release('Too late');
    expect(await staleTurn).toBe('');
    expect(await ask('jo', 'outage')).toContain('Re outage');
    await ask('jo', 'waits');
    await channel.reconnect();
    await until('the later send is retried', () =>
      channel.textsTo('jo').join().includes('Re waits'),
    );
    expect(channel.textsTo('ivy')).not.toContain('Re waits');

    const unfenced = await startSlowTurn('jo');
    await startServer();
    await restoreThroughApi('jo');
    expect(await unfenced.finish('Too late')).not.toContain('Too late');
    await until('the held send goes out', async () => {
      await channel.reconnect();
      return channel.textsTo('ivy').includes('Re waits');
    });
    await expectEffects('ivy', 'completed', 'failed', 'completed');
  });

  test('a restore while the Gateway is down stops a send that waits in its queue', async () => {
    for (const user of ['kim', 'lee']) await startChat(user);
    for (const user of ['kim', 'lee']) await leaveWaiting(user);
    await gateway.stop();
    await restoreThroughApi('kim');
    channel.statusFor = () => 200;
    gateway = await openClaw.startGateway();
    await channel.reconnect();
    await expectEffects('lee', 'completed', 'failed', 'completed');
    expect(channel.textsTo('lee')).toContain('Re waits');
    expect(channel.textsTo('kim')).not.toContain('Re waits');
  }, 600_000);
});

describe('users', () => {
  test("no command or request gives one user another's history or checkpoints", async () => {
    await ask('mia', 'secret-plan');
    await channel.say(
      'mia',
      '/checkpoint save secret-name --task "secret task" --next "secret step"',
    );
    await channel.say('mia', '/session branch secret-branch');
    expect(await channel.say('mia', '/checkpoint list')).toContain('secret-name');
    const requests = model.requests.length;

    const session = `--session ${keyOf('mia')}`;
    const tries = [
      'checkpoint list',
      `checkpoint list ${session}`,
      'checkpoint list --all',
      'session list',
    ];
    // The first round finds a chat that has no session yet.
    for (const word of ['first', 'second']) {
      for (const line of [...tries, `session list ${session}`])
        expect(await channel.say('ned', `/${line}`)).not.toContain('secret');
      for (const line of [
        'checkpoint show secret-name',
        `checkpoint show secret-name ${session}`,
        'checkpoint restore secret-name',
        `checkpoint restore secret-name ${session}`,
        `checkpoint delete secret-name ${session}`,
        `session switch main ${session}`,
        `session branch copy --from main ${session}`,
      ])
        expect(await channel.say('ned', `/${line}`)).not.toMatch(
          /^$|secret.(plan|task|step)|Restored|Switched|Now on/,
        );
      expect(await ask('ned', word)).toBe(`Re ${word}`);
    }
    expect(JSON.stringify(model.requests.slice(requests))).not.toMatch(
      /secret.(plan|task|step|branch)/,
    );
    expect(await channel.say('mia', '/checkpoint list')).toContain('secret-name');
  });

  test('a sender who is not authorised cannot use the commands', async () => {
    await startChat('oz');
    await ask('oz', 'later');
    const stranger = { isAuthorized: false };
    for (const line of [
      'checkpoint list',
      'checkpoint restore base',
      'checkpoint delete base',
      'checkpoint save mine',
      'session branch mine',
    ])
      expect(await channel.say('oz', `/${line}`, stranger)).not.toMatch(/base|mine/);
    const session = sessionOf('oz');
    expect((await session.checkpoints()).items.map(({ name }) => name)).toEqual(['base']);
    expect((await session.branches()).items).toMatchObject([{ name: 'main', leftBehind: [] }]);
  });
});
