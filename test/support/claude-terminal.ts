// The real Claude Code in a terminal of its own, with a new home and the stand-in for its model.

import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inCheckout, scratchFolder } from './folders.js';
import { until } from './waiting.js';

export const CLAUDE = inCheckout(
  `node_modules/@anthropic-ai/claude-agent-sdk-${process.platform}-${process.arch}/claude`,
);

export class ClaudeTerminal {
  constructor(variables) {
    this.home = scratchFolder();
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

  screen = () => this.tmux('capture-pane', '-p', '-J');

  async shows(text) {
    const isThere = () => (text.test ? text.test(this.screen()) : this.screen().includes(text));
    await until(`the terminal shows ${text}`, isThere).catch((error) => {
      throw new Error(`${error.message}:\n${this.screen().trim()}`);
    });
  }

  async start(...args) {
    this.tmux(
      'new-session',
      '-d',
      '-x',
      '200',
      '-y',
      '200',
      '-c',
      this.project,
      CLAUDE,
      ...args,
      '--model',
      'sonnet',
    );
    await this.shows('❯');
  }

  async enter(line, expected) {
    this.tmux('send-keys', '-l', line);
    await this.shows(new RegExp(`─\n❯\\s${line.replace(/[^\w ]/g, '\\$&')}`));
    this.tmux('send-keys', 'Enter');
    if (expected) await this.shows(expected);
  }

  isRunning() {
    try {
      return this.tmux('has-session') === '';
    } catch {
      return false;
    }
  }

  async exit() {
    await this.enter('/exit');
    await until('Claude Code has ended', () => !this.isRunning());
  }

  /** Without a chance to start an autosave, which would outlive the test. */
  stop() {
    if (this.isRunning())
      process.kill(Number(this.tmux('display', '-p', '#{pane_pid}')), 'SIGKILL');
  }
}
