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

/** Returns the URL of this test file's EventStoreDB. Each `Deployment` has its own namespace in it. */
export const esdbUrl = async () => real || (standIn ??= startStandIn());
