// Runs many writers on one session, and checks that each acknowledged write is stored. bench/ uses it too.

import assert from 'node:assert/strict';

const BRANCHES = 8;
const MERGE_EVERY = 10;

/** Half of the writers share `main`. The others write on side branches, and merge those into it. */
export async function startCrowd(Anabranch, urls, writers) {
  const key = `crowd-${crypto.randomUUID()}`;
  const sessionOn = (url) => new Anabranch({ url, retries: 40, timeoutMs: 15_000 }).session(key);
  const sides = Array.from({ length: BRANCHES }, (_, at) => `side-${at}`);
  await sessionOn(urls).put();
  for (const name of sides) await sessionOn(urls).fork(name);

  const acknowledged = [];
  const merges = [];
  let stopping = false;
  let failure;

  async function write(writer) {
    const session = sessionOn([...urls.slice(writer % urls.length), ...urls].slice(0, urls.length));
    const branch = writer % 2 ? sides[(writer >> 1) % BRANCHES] : 'main';
    for (let count = 1; !stopping; count++) {
      const content = `${writer}:${count}`;
      const began = performance.now();
      const { entries } = await session.append([{ role: 'user', content }], { branch });
      acknowledged.push({ branch, content, entry: entries[0], began, ended: performance.now() });
      if (branch !== 'main' && count % MERGE_EVERY === 0) {
        merges.push((await session.merge([branch], { branch: 'main' })).id);
      }
    }
  }
  const writing = Promise.all(
    Array.from({ length: writers }, (_, writer) =>
      write(writer).catch((error) => (failure ??= error)),
    ),
  );

  async function checkMerges(session) {
    const covered = [];
    for (const id of merges) {
      const job = await session.settled({ id, status: 'pending' });
      assert.equal(job.status, 'done', job.error?.detail);
      covered.push(...job.covers);
    }
    assert.equal(new Set(covered).size, covered.length, 'a message was merged twice');
    const ended = [];
    for (let cursor; cursor !== null;) {
      const { items, next } = await session.log({ limit: 1000, cursor });
      for (const { type, data } of items) {
        if (['BranchMerged', 'JobCompleted', 'JobFailed'].includes(type)) ended.push(data.job);
      }
      cursor = next;
    }
    assert.deepEqual(ended.toSorted(), merges.toSorted(), 'each merge must end once');
  }

  async function checkBranch(branch) {
    const [context, ...others] = await Promise.all(
      urls.map((url) => sessionOn(url).context({ ref: branch })),
    );
    for (const other of others) assert.deepEqual(other, context, 'instances disagree');
    const stored = context.messages
      .map(({ content }, at) => `${context.entries[at]} ${content}`)
      .filter((line) => /^e\d+ \d+:\d+$/.test(line));
    const promised = acknowledged
      .filter((write) => write.branch === branch)
      .sort((a, b) => a.entry.slice(1) - b.entry.slice(1));
    assert.deepEqual(
      stored,
      promised.map(({ entry, content }) => `${entry} ${content}`),
    );
    promised.reduce((latestStart, { began, ended }) => {
      assert.ok(ended >= latestStart, 'a message stands after one that was sent after its answer');
      return Math.max(latestStart, began);
    }, 0);
  }

  return {
    acknowledged,
    /** Returns the number of acknowledged writes. Throws if a write has been refused. */
    count() {
      if (failure) throw failure;
      return acknowledged.length;
    },
    async stopAndCheck() {
      stopping = true;
      await writing;
      if (failure) throw failure;
      await checkMerges(sessionOn(urls));
      for (const branch of ['main', ...sides]) await checkBranch(branch);
      assert.equal((await sessionOn(urls).verify()).ok, true);
      return { messages: acknowledged.length, merges: merges.length };
    },
  };
}
