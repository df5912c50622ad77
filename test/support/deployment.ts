import { randomUUID } from 'node:crypto';
import { expect } from '@jest/globals';
import { Api } from './servers/api.js';
import { esdbUrl } from './servers/esdb.js';
import { inCheckout, scratchFolder } from './folders.js';
import { startProcess } from './servers/processes.js';
import { redisUrl } from './servers/redis.js';
import { until } from './waiting.js';

/** `test/install.sh` names the command of the package that it has installed. */
export const COMMAND =
  process.env.ANABRANCH_TEST_COMMAND || inCheckout('dist/apps/cli/src/main.js');

/** A command says this of a job only if the machine is slow. */
const PROGRESS = /^(Job j\d+ is waiting for a worker|Writing the \w+ \(job .*\))…\n/gm;

export const words = (line) => line.match(/"[^"]*"|\S+/g).map((word) => word.replace(/^"|"$/g, ''));

/** Empty stores, and the built `anabranch` command run on them. */
export class Deployment {
  /** How Node.js is started. A test may give it flags, or put another command before it. */
  node = [process.execPath];

  /** Jest runs the end-to-end tests twice: on SQLite, and with `ON_FLEET_STORES`. */
  constructor(settings = {}) {
    this.folder = scratchFolder();
    this.settings = { DATA: this.folder, ESDB_NAMESPACE: randomUUID(), ...settings };
  }

  /** The developer's own settings, such as a real model, must not reach a test. */
  async spawn(args, settings = {}, variables = {}) {
    const stores = globalThis.ON_FLEET_STORES && {
      ESDB_URL: await esdbUrl(),
      REDIS_URL: await redisUrl(),
    };
    const own = Object.entries({ ...stores, ...this.settings, ...settings }).map(
      ([name, value]) => [`ANABRANCH_${name}`, String(value)],
    );
    const env = { PATH: process.env.PATH, ...Object.fromEntries(own), ...variables };
    return startProcess(this.node[0], [...this.node.slice(1), COMMAND, ...args], { env });
  }

  async run(args, { input, settings, variables } = {}) {
    const { child, ended, output } = await this.spawn(args, settings, variables);
    child.stdin.end(input);
    return { code: await ended, ...output };
  }

  /** Gives the output of a command line that must succeed without a warning. */
  async succeed(line, options) {
    const { code, stdout, stderr } = await this.run(words(line), options);
    expect({ code, stderr: stderr.replace(PROGRESS, '') }).toEqual({ code: 0, stderr: '' });
    return stdout;
  }

  async serve(settings = {}, variables = {}) {
    const server = await this.spawn(['serve', '--json'], { PORT: 0, ...settings }, variables);
    await until('the server listens', () => {
      if (server.hasEnded()) throw new Error(`The server did not start: ${server.output.stderr}`);
      return server.output.stdout.includes('\n');
    });
    const { url } = JSON.parse(server.output.stdout.split('\n')[0]);
    return { ...server, url, api: await Api.at(url) };
  }
}
