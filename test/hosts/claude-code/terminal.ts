// The real Claude Code in a terminal of its own, with a new home and the stand-in for its model.

import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CLAUDE } from '../../support/agents/claude-program.js';
import { scratchFolder } from '../../support/folders.js';
import { until } from '../../support/waiting.js';

if (spawnSync('tmux', ['-V']).status !== 0) throw new Error('These tests need tmux on the PATH.');

/** Each look at the screen starts a process, so looks are spaced out. */
const LOOK_MS = 100;

export const matches = (text, awaited) =>
  awaited.test ? awaited.test(text) : text.includes(awaited);

export class ClaudeTerminal {
  constructor(variables) {
    this.home = realpathSync(scratchFolder());
    this.project = join(this.home, 'project');
    this.env = { PATH: process.env.PATH, HOME: this.home, LANG: 'C.UTF-8', ...variables };
    mkdirSync(this.project);
    const settled = {
      hasCompletedOnboarding: true,
      customApiKeyResponses: { approved: [variables.ANTHROPIC_API_KEY], rejected: [] },
      projects: { [this.project]: { hasTrustDialogAccepted: true } },
    };
    writeFileSync(join(this.home, '.claude.json'), JSON.stringify(settled));
  }

  tmux(...args) {
    const options = { env: this.env, encoding: 'utf8', stdio: 'pipe' };
    return execFileSync('tmux', ['-S', join(this.home, 'tmux'), ...args], options);
  }

  screen = () => this.tmux('capture-pane', '-p', '-J').replace(/ +$/gm, '');
  press = (...keys) => this.tmux('send-keys', ...keys);
  pid = () => Number(this.tmux('display', '-p', '#{pane_pid}'));

  async waitFor(what, probe) {
    const look = async () => (await sleep(LOOK_MS), probe(this.screen()));
    return until(what, look).catch((error) => {
      throw new Error(`${error.message}:\n${this.screen().replace(/\n+/g, '\n')}`);
    });
  }

  shows = (text) => this.waitFor(`the terminal shows ${text}`, (screen) => matches(screen, text));

  async start(...args) {
    this.tmux('new-session', '-d', '-x', '200', '-y', '200', '-c', this.project, CLAUDE, ...args);
    await this.shows('❯');
  }

  async enter(line, expected) {
    this.press('-l', line);
    await this.shows(new RegExp(`─\n❯\\s.*${line.replace(/[^\w ]/g, '\\$&')}`));
    this.press('Enter');
    if (expected) await this.shows(expected);
  }

  isRunning() {
    try {
      return this.tmux('has-session') === '';
    } catch {
      return false;
    }
  }

  ended = () => until('Claude Code has ended', () => !this.isRunning());

  async exit() {
    await this.enter('/exit');
    await this.ended();
  }

  /** Without a chance to start an autosave, which would outlive the test. */
  async kill() {
    if (this.isRunning()) process.kill(this.pid(), 'SIGKILL');
    await this.ended();
  }
}
