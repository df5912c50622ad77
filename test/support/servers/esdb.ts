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
  return (await until('the stand-in listens', () => /esdb:.*(?=\n)/.exec(output.stdout)))[0];
}

/** One server for a test file. Tests keep apart by their namespaces. */
export const esdbUrl = async () => real || (standIn ??= startStandIn());
