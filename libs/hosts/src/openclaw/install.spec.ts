import {
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { runInThisContext } from 'node:vm';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { scratchFolder } from '../../../../test/support/folders.js';
import { install, uninstall } from './install.js';

const HOOK = ['node', 'main.js', 'openclaw', 'hook'];
const CONFIG = '.openclaw/openclaw.json';
const ENTRY = { enabled: true, hooks: { allowConversationAccess: true } };

const original = process.env;
let home;
beforeEach(() => {
  home = scratchFolder();
  process.env = { OPENCLAW_HOME: home };
});
afterEach(() => {
  process.env = original;
});

function write(name, text) {
  mkdirSync(dirname(join(home, name)), { recursive: true });
  writeFileSync(join(home, name), text);
}
const read = (name) => readFileSync(join(home, name), 'utf8');
const valueIn = (name) => runInThisContext(`(${read(name)}\n)`);
const isInstalled = (state = '.openclaw') =>
  existsSync(join(home, state, 'extensions/anabranch/commands.json'));

test('an empty home gets a private configuration, with no list of allowed plugins', async () => {
  await install(HOOK);
  expect(JSON.parse(read(CONFIG))).toEqual({ plugins: { entries: { anabranch: ENTRY } } });
  expect(statSync(join(home, CONFIG)).mode & 0o777).toBe(0o600);
  expect(isInstalled()).toBe(true);
  await uninstall();
  expect([read(CONFIG), isInstalled()]).toEqual(['{}\n', false]);
});

const COMMENTED = `\uFEFF// Mine.
{
  gateway: { port: 0x4965, name: 'a "} // b' }, /* plugins: { */
  plugins: {
    allow: [
      'voice-call', // Calls.
    ],
    entries: {
      'voice-call': { enabled: true } // No comma.
    },
  },
}
// The end.`;

test.each([
  ['plain JSON on one line', '{"plugins":{"allow":["a"],"entries":{"a":{}}}}', ['a', 'anabranch']],
  ['indented JSON', JSON.stringify({ gateway: { port: 1 } }, null, 2), undefined],
  ['JSON5 with comments and a BOM', COMMENTED, ['voice-call', 'anabranch']],
  ['Windows line ends', COMMENTED.replaceAll('\n', '\r\n'), ['voice-call', 'anabranch']],
  ['an empty list, which allows every plugin', '{ plugins: { allow: [] } }', []],
  ['only a comment in the object', '{ // Nothing yet.\n}', undefined],
])('%s is kept, and is as before after uninstall', async (_, text, allow) => {
  write(CONFIG, text);
  await install(HOOK);
  const installed = read(CONFIG);
  expect(valueIn(CONFIG).plugins.entries.anabranch).toEqual(ENTRY);
  expect(valueIn(CONFIG).plugins.allow).toEqual(allow);
  if (text.startsWith('{"') || text.startsWith('{\n')) expect(JSON.parse(installed)).toBeTruthy();
  await install(HOOK);
  expect(read(CONFIG)).toBe(installed);
  await uninstall();
  await uninstall();
  expect(read(CONFIG)).toBe(text);
});

test("a plugin that was turned off is turned on, and the entry keeps the user's settings", async () => {
  const entry = '{ enabled: false, hooks: { timeoutMs: 5 } }';
  const deny = "[ // Not these.\n'anabranch', 'b']";
  write(
    CONFIG,
    `{ plugins: { allow: ['anabranch'], deny: ${deny}, entries: { anabranch: ${entry} } } }`,
  );
  await install(HOOK);
  const hooks = { timeoutMs: 5, allowConversationAccess: true };
  const lists = { allow: ['anabranch'], deny: ['b'] };
  expect(valueIn(CONFIG).plugins).toEqual({
    ...lists,
    entries: { anabranch: { ...ENTRY, hooks } },
  });
  await uninstall();
  const entries = { anabranch: { hooks: { timeoutMs: 5 } } };
  expect(valueIn(CONFIG).plugins).toEqual({ ...lists, entries });
});

test('a setting is changed in the included file that holds it', async () => {
  const files = {
    [CONFIG]: "{ $include: ['a.json5', 'parts/b.json5'], gateway: {} }",
    '.openclaw/a.json5': "{ plugins: { allow: ['a'] } }",
    '.openclaw/parts/b.json5': "{ plugins: { entries: { $include: './entries.json5' } } }",
    '.openclaw/parts/entries.json5': '{ a: {} }',
  };
  for (const [name, text] of Object.entries(files)) write(name, text);
  await install(HOOK);
  expect(valueIn('.openclaw/a.json5')).toEqual({ plugins: { allow: ['a', 'anabranch'] } });
  expect(valueIn('.openclaw/parts/entries.json5')).toEqual({ a: {}, anabranch: ENTRY });
  expect(read(CONFIG)).toBe(files[CONFIG]);
  await uninstall();
  for (const [name, text] of Object.entries(files)) expect(read(name)).toBe(text);
});

test('a configuration that is a link stays a link', async () => {
  write('dotfiles/openclaw.json', '{}');
  mkdirSync(join(home, '.openclaw'));
  symlinkSync(join(home, 'dotfiles/openclaw.json'), join(home, CONFIG));
  await install(HOOK);
  expect(lstatSync(join(home, CONFIG)).isSymbolicLink()).toBe(true);
  expect(valueIn('dotfiles/openclaw.json').plugins.entries.anabranch).toEqual(ENTRY);
});

test.each([
  [{ OPENCLAW_STATE_DIR: '~/state' }, 'state', 'state/openclaw.json'],
  [{ OPENCLAW_CONFIG_PATH: '~/etc/claw.json' }, 'etc', 'etc/claw.json'],
  [{ OPENCLAW_STATE_DIR: '~/state', OPENCLAW_CONFIG_PATH: '~/claw.json' }, 'state', 'claw.json'],
])('%j is respected', async (variables, state, config) => {
  Object.assign(process.env, variables);
  await install(HOOK);
  expect([isInstalled(state), isInstalled()]).toEqual([true, false]);
  expect(valueIn(config).plugins.entries.anabranch).toEqual(ENTRY);
});

test.each([
  ['{ plugins: ', /not valid JSON5/],
  ['{} {}', /not valid JSON5/],
  ['{ plugins: [] }', /plugins is not an object/],
  ['{ plugins: { enabled: false } }', /plugins\.enabled to true/],
  ["{ plugins: { $include: 'missing.json5' } }", /Cannot read .*missing\.json5/],
  ["{ $include: 'openclaw.json' }", /includes itself/],
  ["{ plugins: { $include: '../shared.json5' } }", /outside OpenClaw's folder/],
])('%s is refused, and nothing changes', async (text, message) => {
  write(CONFIG, text);
  write('shared.json5', '{}');
  await expect(install(HOOK)).rejects.toThrow(message);
  expect([read(CONFIG), read('shared.json5'), isInstalled()]).toEqual([text, '{}', false]);
});

test('a managed configuration is never written, but may have the settings already', async () => {
  process.env.OPENCLAW_CONFIG_READONLY = '1';
  await expect(install(HOOK)).rejects.toThrow(/allowConversationAccess to true/);
  write(CONFIG, JSON.stringify({ plugins: { entries: { anabranch: ENTRY } } }));
  await install(HOOK);
  expect(isInstalled()).toBe(true);
});

test("a new folder does not hide the one from before OpenClaw's renaming", async () => {
  write('.clawdbot/clawdbot.json', '{}');
  await expect(install(HOOK)).rejects.toThrow(/openclaw doctor/);
  expect(existsSync(join(home, '.openclaw'))).toBe(false);
});

test("the advice names the shell's variables, but not their values", async () => {
  Object.assign(process.env, { ANABRANCH_URL: 'http://127.0.0.1:1', ANABRANCH_TOKEN: 'secret' });
  const advice = (await install(HOOK)).advice.join('\n');
  expect(advice).toContain(`ANABRANCH_TOKEN, ANABRANCH_URL in ${join(home, '.openclaw/.env')}`);
  expect(advice).not.toContain('secret');
});
