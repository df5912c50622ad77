import { randomUUID } from 'node:crypto';
import { expect } from '@jest/globals';
import { inCheckout, scratchFolder } from './folders.js';
import { Api } from './servers/api.js';
import { esdbUrl } from './servers/esdb.js';
import { startInProcess } from './servers/in-process.js';
import { startProcess } from './servers/processes.js';
import { redisUrl } from './servers/redis.js';
import { until } from './waiting.js';

/** The built command. `test/install.sh` sets the variable to the command of the package that it has installed. */
export const COMMAND =
  process.env.ANABRANCH_TEST_COMMAND || inCheckout('dist/apps/cli/src/main.js');

/** The lines about a job's progress, which a command prints only if the machine is slow. */
const PROGRESS =
  /^(Job j\d+ is waiting for a worker|(Writing the \w+|Removing the old bytes) \(job .*\))…\n/gm;

/** Splits a command line into arguments. Double quotes keep words together. */
export const words = (line) => line.match(/"[^"]*"|\S+/g).map((word) => word.replace(/^"|"$/g, ''));

/**
 * Empty stores, on which a test starts servers and runs the `anabranch` command. Settings have the
 * names of their variables, without `ANABRANCH_`.
 */
export class Deployment {
  /** How Node.js is started. A test may give it flags, or put another command before it. */
  node = [process.execPath];

  constructor(settings = {}) {
    this.folder = scratchFolder();
    this.settings = { DATA: this.folder, ESDB_NAMESPACE: randomUUID(), ...settings };
  }

  /** The log is in SQLite, except in Jest's projects `fleet` and `redis`, which use EventStoreDB and Redis. */
  async #settingsWith(settings) {
    const stores = globalThis.ON_FLEET_STORES && {
      ESDB_URL: await esdbUrl(),
      REDIS_URL: await redisUrl(),
    };
    return { ...stores, ...this.settings, ...settings };
  }

  /** Starts the command. It inherits only PATH, so that the developer's settings cannot reach it. */
  async spawn(args, settings = {}, variables = {}) {
    const own = Object.entries(await this.#settingsWith(settings)).map(([name, value]) => [
      `ANABRANCH_${name}`,
      String(value),
    ]);
    const env = { PATH: process.env.PATH, ...Object.fromEntries(own), ...variables };
    return startProcess(this.node[0], [...this.node.slice(1), COMMAND, ...args], { env });
  }

  /** Runs the command to its end, and returns its exit code and output. */
  async run(args, { input, settings, variables } = {}) {
    const { child, ended, output } = await this.spawn(args, settings, variables);
    child.stdin.end(input);
    return { code: await ended, ...output };
  }

  /** Returns the output of a command line, which must succeed without a warning. */
  async succeed(line, options) {
    const { code, stdout, stderr } = await this.run(words(line), options);
    expect({ code, stderr: stderr.replace(PROGRESS, '') }).toEqual({ code: 0, stderr: '' });
    return stdout;
  }

  /** Starts a server in the test's own process, and returns its `url`, its `api` and `stop()`. */
  async serve(settings = {}) {
    const server = await startInProcess(await this.#settingsWith({ PORT: 0, ...settings }));
    return { ...server, api: await Api.at(server.url) };
  }

  /**
   * Starts `anabranch serve` as a process, which takes seconds. Use it to send the server signals, to
   * read its log, or to read its SQLite files: closing such a file drops the whole process's locks on it.
   */
  async spawnServer(settings = {}, variables = {}) {
    const server = await this.spawn(['serve', '--json'], { PORT: 0, ...settings }, variables);
    await until('the server listens', () => {
      if (server.hasEnded()) throw new Error(`The server did not start: ${server.output.stderr}`);
      return server.output.stdout.includes('\n');
    });
    const { url } = JSON.parse(server.output.stdout.split('\n')[0]);
    return { ...server, url, api: await Api.at(url) };
  }
}
