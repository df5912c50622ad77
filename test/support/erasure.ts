// Gathers everything that a server says about a session, so that a test can look for erased text in it.

/** The reads that take no id, apart from live events, which never end. */
async function plainReads({ url }) {
  const { paths } = await (await fetch(`${url}/openapi.json`)).json();
  return Object.keys(paths).filter(
    (path) => paths[path].get && !path.endsWith('events') && !/\{(?!key\})/.test(path),
  );
}

/** Returns the answers to every kind of read, for every branch, entry and job of the session, as one text. */
export async function everyAnswer(session) {
  const { api, key } = session;
  const base = `/v1/sessions/${encodeURIComponent(key)}`;
  const paths = (await plainReads(api)).map((path) => path.replace('/v1/sessions/{key}', base));
  paths.push(...['log', 'replay', 'jobs', 'effects'].map((list) => `${base}/${list}?limit=1000`));
  paths.push(
    `${base}/export?format=anabranch`,
    `/v1/audit?limit=1000&prefix=${encodeURIComponent(key)}`,
  );

  const branches = await session.all('branches');
  for (const { name } of branches) {
    for (const read of [
      'context?',
      'context?for=anthropic&',
      'messages?limit=1000&',
      'export?',
      'briefing?',
    ])
      paths.push(`${base}/${read}ref=${encodeURIComponent(name)}`);
  }
  for (let number = 0; ; number++) {
    if ((await session.send('GET', `entries/e${number}`)).status !== 200) break;
    paths.push(`${base}/entries/e${number}`, `${base}/context?ref=e${number}`);
  }

  const answers = [];
  for (const path of paths) {
    const response = await fetch(api.url + path, { headers: api.headers });
    if (response.status >= 500) throw new Error(`${path} failed: ${await response.text()}`);
    answers.push(await response.text());
  }
  return answers.join('\n');
}
