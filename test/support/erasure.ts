// Gathers everything that a server says about a session, so that a test can look for erased text in it.

/** The reads of a session that need no id and no query. Live events are left out, since they never end. */
async function plainReads({ url }) {
  const { paths } = await (await fetch(`${url}/openapi.json`)).json();
  return Object.entries(paths)
    .filter(([path]) => /^\/v1\/sessions\/\{key\}[^{]*$/.test(path) && !path.endsWith('events'))
    .filter(([, { get }]) => get?.parameters.every((one) => one.in !== 'query' || !one.required))
    .map(([path]) => path);
}

async function everyRead(session) {
  const key = encodeURIComponent(session.key);
  const base = `/v1/sessions/${key}`;
  const paths = [
    ...(await plainReads(session.api)).map((path) => path.replace('{key}', key)),
    ...['log', 'replay', 'jobs', 'effects'].map((list) => `${base}/${list}?limit=1000`),
    ...['audit', 'sessions', 'checkpoints'].map((list) => `/v1/${list}?limit=1000&prefix=${key}`),
    `/v1/resume?session=${key}`,
    `${base}/export?format=anabranch`,
  ];
  for (const { name } of await session.all('branches')) {
    for (const read of ['context?', 'context?for=anthropic&', 'messages?', 'transcript?'])
      paths.push(`${base}/${read}ref=${encodeURIComponent(name)}`);
  }
  for (let at = 0; (await session.send('GET', `entries/e${at}`)).status === 200; at++)
    paths.push(`${base}/entries/e${at}`, `${base}/context?ref=e${at}`);
  return paths;
}

/** Returns the path of each read whose answer has one of the texts. It reads every branch, entry, job and list. */
export async function readsWith(session, ...texts) {
  const { url, headers } = session.api;
  const found = [];
  for (const path of await everyRead(session)) {
    const response = await fetch(url + path, { headers });
    const answer = await response.text();
    // A branch that mixes formats cannot be exported as a file of one of them.
    if (!response.ok && !path.endsWith('/export')) throw new Error(`${path} failed: ${answer}`);
    if (texts.some((text) => answer.includes(text))) found.push(path);
  }
  return found;
}
