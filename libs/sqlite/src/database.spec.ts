import { execFileSync } from 'node:child_process';
import {
  appendFileSync,
  chmodSync,
  readdirSync,
  readFileSync,
  renameSync,
  statSync,
} from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, jest, test } from '@jest/globals';
import { marksUnder } from '../../../test/support/file-bytes.js';
import { inCheckout, scratchFolder } from '../../../test/support/folders.js';
import { Dice } from '../../../test/support/random/dice.js';
import { WAL_SIZE_LIMIT } from './changed-pages.js';
import { Database } from './database.js';
import { connect } from './driver.js';
import { PageFile } from './page-file.js';

const OPTIONS = { synchronous: 'NORMAL', pageSize: 4096, lockWaitMs: 50 };

const opened = [];
afterEach(() => {
  jest.restoreAllMocks();
  for (const each of opened.splice(0)) each.close();
});

/** A table whose rows belong to numbered owners, and are inserted in random order, so that SQLite keeps moving them. */
async function newTable() {
  const [folder, dice] = [scratchFolder(), new Dice('scrub')];
  const file = join(folder, 'test.db');
  const database = await Database.open(file, OPTIONS);
  // A bare connection stands for another process: `Database` hears nothing of what it writes.
  const other = await connect(file);
  opened.push(other, database);
  other.exec('PRAGMA secure_delete = ON; PRAGMA synchronous = OFF');
  database.exec('CREATE TABLE rows (key REAL PRIMARY KEY, owner INT, text TEXT) WITHOUT ROWID');
  function insert(prepare, first, rows = 1500) {
    const statement = prepare('INSERT INTO rows VALUES (?, ?, ?)');
    for (let row = 0; row < rows; row++) {
      const owner = first + dice.below(100);
      statement.run(dice.fraction() + row, owner, `<mark ${owner}>`.repeat(1 + dice.below(40)));
    }
  }
  const add = (first, rows) =>
    database.transaction(() => insert((sql) => database.sql(sql), first, rows));
  function addByOther(first, rows) {
    other.exec('BEGIN');
    insert((sql) => other.prepare(sql), first, rows);
    other.exec('COMMIT');
  }
  const remove = () =>
    database.transaction(() => database.exec('DELETE FROM rows WHERE owner % 4 > 0'));
  const leaked = () => [...marksUnder(folder)].filter((owner) => owner % 4 > 0);
  return { folder, file, database, other, add, addByOther, remove, leaked };
}

test('a scrub removes the copies that secure_delete leaves, and changes no row', async () => {
  const { database, other, add, remove, leaked } = await newTable();
  await add(0);
  await add(100);
  await remove();
  database.exec('PRAGMA wal_checkpoint(TRUNCATE)');
  expect(leaked()).not.toEqual([]);
  const rows = () => JSON.stringify(other.prepare('SELECT * FROM rows').all());
  const before = rows();
  await database.scrub();
  expect(leaked()).toEqual([]);
  expect(rows()).toBe(before);
  expect(other.prepare('PRAGMA integrity_check').get().integrity_check).toBe('ok');
});

test.each(['database', 'other'])(
  'pages that "%s" had in its cache bring nothing back',
  async (name) => {
    const table = await newTable();
    await table.add(0);
    await table.add(100);
    await table.remove();
    const { zeroGaps, stalePages } = PageFile.prototype;
    jest.spyOn(PageFile.prototype, 'stalePages').mockImplementation(function (among) {
      table.database.exec('SELECT sum(owner) FROM rows');
      return stalePages.call(this, among);
    });
    jest.spyOn(PageFile.prototype, 'zeroGaps').mockImplementation(function (pages) {
      table.other.exec('SELECT sum(owner) FROM rows');
      zeroGaps.call(this, pages);
    });
    await table.database.scrub();
    table[name].exec('UPDATE rows SET owner = owner + 4 WHERE owner BETWEEN 2 AND 120');
    expect(table.leaked()).toEqual([]);
  },
);

test('a later scrub reads only the pages that have changed, across checkpoints and writers', async () => {
  const { database, add, addByOther, remove, leaked } = await newTable();
  await database.transaction(() => database.exec('CREATE TABLE still AS SELECT zeroblob(20e6)'));
  await database.scrub();
  const reads = jest.spyOn(PageFile.prototype, 'stalePages');
  for (const round of [1, 2, 3]) {
    await add(round * 1000);
    addByOther(round * 1000 + 100, 300);
    database.exec('PRAGMA wal_checkpoint(PASSIVE)');
    await add(round * 1000 + 200, 50);
  }
  await remove();
  await database.scrub();
  await database.scrub();
  expect(leaked()).toEqual([]);
  expect(reads.mock.calls).toHaveLength(1);
  expect(reads.mock.calls[0][0].size).toBeLessThan(1000);
});

test.each(['TRUNCATE', 'RESTART'])(
  'changes that a checkpoint (%s) by another process hides are scrubbed too',
  async (mode) => {
    const { database, other, addByOther, leaked } = await newTable();
    await database.scrub();
    addByOther(0);
    addByOther(100);
    other.exec(`DELETE FROM rows WHERE owner % 4 > 0; PRAGMA wal_checkpoint(${mode})`);
    other.exec('CREATE TABLE later (unused)');
    await database.scrub();
    expect(leaked()).toEqual([]);
  },
);

test('changes are scrubbed that replace the frames of a writer that was killed before SQLite counted them', async () => {
  const { file, database, add, remove, leaked } = await newTable();
  await database.scrub();
  // The log's only frame is a commit with the right salts, as a writer leaves one that is killed at its fsync.
  const frame = readFileSync(`${file}-wal`).subarray(32);
  appendFileSync(`${file}-wal`, Buffer.concat(Array(950).fill(frame)));
  await add(0, 1);
  await add(0);
  await remove();
  await database.scrub();
  expect(leaked()).toEqual([]);
});

test('the pages are unknown if a reset of the log has cut off frames that had not been read', async () => {
  const { database, other } = await newTable();
  await database.scrub();
  other.exec(`
    PRAGMA journal_size_limit = ${WAL_SIZE_LIMIT};
    CREATE TABLE large AS SELECT zeroblob(${WAL_SIZE_LIMIT});
    PRAGMA wal_checkpoint(PASSIVE);
  `);
  // This leaves the place a few frames down, where the short transaction after the reset does not overwrite it.
  const { changed } = database.file.pages;
  changed.follow(() => 5);
  other.exec('DELETE FROM rows; PRAGMA user_version = 0');
  changed.follow(() => 1);
  expect(changed.known).toBeUndefined();
});

test('a reader that holds the write-ahead log fails the scrub, and a repeat finishes it', async () => {
  const { database, other, add, remove, leaked } = await newTable();
  await database.scrub();
  await add(0);
  other.exec('BEGIN; SELECT count(*) FROM rows');
  await remove();
  await expect(database.scrub()).rejects.toThrow('in use');
  other.exec('COMMIT');
  await database.scrub();
  expect(leaked()).toEqual([]);
});

test('a file that has been moved is scrubbed, and the one in its place is left alone', async () => {
  const { folder, file, database, add, remove, leaked } = await newTable();
  await add(0);
  await add(100);
  await remove();
  for (const suffix of ['', '-wal', '-shm'])
    renameSync(file + suffix, join(folder, `moved.db${suffix}`));
  opened.push(await Database.open(file, OPTIONS));
  await database.scrub();
  expect(leaked()).toEqual([]);
});

test('closing a connection that has scrubbed leaves the locks of another in place', async () => {
  const file = join(scratchFolder(), 'test.db');
  const [first, second] = [await Database.open(file, OPTIONS), await Database.open(file, OPTIONS)];
  opened.push(second);
  second.exec('CREATE TABLE rows (unused)');
  await first.scrub();
  first.close();
  // A process that closes what it takes for the last connection deletes the write-ahead log.
  const script = `new (require('@photostructure/sqlite').DatabaseSync)(process.argv[1])`;
  execFileSync(
    process.execPath,
    ['-e', `const db = ${script}; db.exec('SELECT * FROM rows'); db.close()`, file],
    { cwd: inCheckout('.') },
  );
  expect(statSync(`${file}-wal`).size).toBeGreaterThan(0);
});

test("a database's files are private, and those that were not become so", async () => {
  const { folder, file } = await newTable();
  const modes = () => readdirSync(folder).map((name) => statSync(join(folder, name)).mode & 0o777);
  expect(modes()).toEqual([0o600, 0o600, 0o600]);
  for (const name of readdirSync(folder)) chmodSync(join(folder, name), 0o666);
  opened.push(await Database.open(file, OPTIONS));
  expect(modes()).toEqual([0o600, 0o600, 0o600]);
});
