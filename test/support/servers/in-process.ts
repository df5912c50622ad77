// Runs the built server inside Jest's worker, where it starts far sooner than in a process of its own.

const running = new Set();

const camelCase = (name) =>
  name.toLowerCase().replace(/_(\w)/g, (_, letter) => letter.toUpperCase());

/** Takes settings by the names of their variables, such as `AUTH_SECRET`. An empty one counts as not set. */
export async function startInProcess(settings) {
  const { startServer } = await globalThis.builtCode.server();
  const given = Object.entries(settings)
    .filter(([, value]) => value !== '')
    .map(([name, value]) => [camelCase(name), String(value)]);
  // All servers of a worker share one logger, which writes into the output of the test run.
  const server = await startServer({ ...Object.fromEntries(given), logLevel: 'error' });
  running.add(server);
  return { url: server.url, stop: server.close };
}

export async function stopInProcessServers() {
  await Promise.all([...running].map((server) => server.close()));
  running.clear();
}
