// Appends to a session of its own every few milliseconds, to show how long other work keeps a server from answering.
// It runs in a thread, so that the benchmark's own work does not delay it.

import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';
import { Connection } from './connection.js';
import { median, messageAt, timed } from './measuring.js';

const [WARM_UPS, SAMPLES, PAUSE_MS] = [200, 50, 5];

/** Resolves once `usual`, the median milliseconds of an append to the idle server, is known. */
export async function startBystander({ url }) {
  const worker = new Worker(new URL(import.meta.url), { workerData: { url } });
  const [usual] = await once(worker, 'message');
  return {
    usual,
    /** Returns the milliseconds of the slowest append since the last call. */
    async slowest() {
      worker.postMessage('report');
      return (await once(worker, 'message'))[0];
    },
    stop: () => worker.terminate(),
  };
}

async function keepAppending() {
  const connection = new Connection(workerData);
  const body = JSON.stringify({ messages: [messageAt(0)] });
  const append = () => timed(() => connection.call('/v1/sessions/bystander/messages', body));
  for (let count = 0; count < WARM_UPS; count++) await append();
  const samples = [];
  for (; samples.length < SAMPLES; await sleep(PAUSE_MS)) samples.push(await append());
  parentPort.postMessage(median(samples));

  let isAsked = false;
  parentPort.on('message', () => (isAsked = true));
  for (let slowest = 0; ; await sleep(PAUSE_MS)) {
    slowest = Math.max(slowest, await append());
    if (!isAsked) continue;
    parentPort.postMessage(slowest);
    [isAsked, slowest] = [false, 0];
  }
}

if (!isMainThread) await keepAppending();
