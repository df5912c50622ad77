import { inCheckout } from '../folders.js';
import { startProcess } from './processes.js';
import { until } from '../waiting.js';

const real = process.env.ANABRANCH_TEST_ESDB_URL;

export const esdbName = real ? 'EventStoreDB' : 'a stand-in for EventStoreDB';

let standIn;

async function startStandIn() {
  const { output } = startProcess(process.execPath, [
    inCheckout('test/support/servers/esdb-stand-in.js'),
  ]);
  const listening = () => /(?<controls>http:\S+) (?<url>esdb:.*)\n/.exec(output.stdout);
  return (await until('the stand-in listens', listening)).groups;
}

/** Returns the URL of this test file's EventStoreDB. Each `Deployment` has its own namespace in it. */
export const esdbUrl = async () => real || (await (standIn ??= startStandIn())).url;

/** Only the stand-in can be scavenged and searched. */
export const isEsdbStandIn = !real;

async function control(path) {
  const { controls } = await (standIn ??= startStandIn());
  return Buffer.from(await (await fetch(controls + path, { method: 'POST' })).arrayBuffer());
}

/** Removes the stand-in's truncated events. With `every: 2`, removes only every second one of each stream. */
export const scavengeEsdb = ({ every = 1 } = {}) => control(`/scavenge?every=${every}`);

/** Returns the bytes of all the events that the stand-in still has, in all namespaces, as one Buffer. */
export const esdbBytes = () => control('/bytes');
