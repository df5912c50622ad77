// Keeps V8's compiled code between runs, which Node's own `enableCompileCache` cannot do before Node 22.
// The cache only saves time, so a script is compiled from its source whenever the cache cannot be used.

import fs, { type Stats } from 'node:fs';
import path from 'node:path';
import { Script } from 'node:vm';
import { crc32 } from 'node:zlib';

const CHECKSUM_BYTES = 4;

/** Windows has no user ids or modes, but the cache is in the user's private profile there. */
const USER = process.getuid?.();

/** Whoever can write the cache can run code as this user. */
const isPrivate = ({ uid, mode }: Stats): boolean =>
  USER === undefined || (uid === USER && (mode & 0o022) === 0);

/** Under `sudo`, the home folder may be another user's, who could not use what root made in it. */
function isInOwnFolder(folder: string): boolean {
  const stats = fs.statSync(folder, { throwIfNoEntry: false });
  if (stats) return USER === undefined || stats.uid === USER;
  return path.dirname(folder) !== folder && isInOwnFolder(path.dirname(folder));
}

/** Ties code to its source and to this Node.js. V8 compares only the source's length, and may crash on damaged code. */
const checksumOf = (source: Buffer, code: Buffer): number =>
  crc32(code, crc32(source, crc32(`${process.version} ${process.arch}`)));

export class CodeCache {
  private readonly unsaved: (() => void)[] = [];

  constructor(private readonly folder: string) {}

  /** Compiles a CommonJS file into a function of `exports`, `require`, `module`, `__filename` and `__dirname`. */
  compile(file: string): (...parameters: unknown[]) => void {
    const source = fs.readFileSync(file);
    const entry = path.join(this.folder, `${path.basename(file)}.cache`);
    const script = new Script(
      `(function (exports, require, module, __filename, __dirname) {${source.toString()}\n})`,
      { filename: file, cachedData: this.read(entry, source) },
    );
    if (script.cachedDataRejected !== false)
      this.unsaved.push(() => this.write(entry, source, script.createCachedData()));
    return script.runInThisContext() as (...parameters: unknown[]) => void;
  }

  /** Stores the code that was not in the cache. V8 compiles a function at its first call, so call this last. */
  save(): void {
    if (this.unsaved.length === 0) return;
    try {
      if (!isInOwnFolder(this.folder)) return;
      fs.mkdirSync(this.folder, { mode: 0o700, recursive: true });
      if (!isPrivate(fs.statSync(this.folder))) return;
      for (const write of this.unsaved.splice(0)) write();
    } catch {
      // The disk is full or read-only.
    }
  }

  private read(entry: string, source: Buffer): Buffer | undefined {
    try {
      if (!isPrivate(fs.statSync(this.folder))) return undefined;
      const descriptor = fs.openSync(entry, 'r');
      try {
        if (!isPrivate(fs.fstatSync(descriptor))) return undefined;
        const bytes = fs.readFileSync(descriptor);
        const code = bytes.subarray(0, -CHECKSUM_BYTES);
        return bytes.readUInt32LE(code.length) === checksumOf(source, code) ? code : undefined;
      } finally {
        fs.closeSync(descriptor);
      }
    } catch {
      return undefined;
    }
  }

  private write(entry: string, source: Buffer, code: Buffer): void {
    const checksum = Buffer.alloc(CHECKSUM_BYTES);
    checksum.writeUInt32LE(checksumOf(source, code));
    // Runs that write at the same time may damage the entry. The next run sees that, and writes it again.
    fs.rmSync(entry, { force: true });
    fs.writeFileSync(entry, Buffer.concat([code, checksum]), { mode: 0o600, flag: 'wx' });
  }
}
