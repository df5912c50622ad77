// Recognises archives, compressed files and databases, which are not text but may contain transcripts.

/** Each kind's magic bytes (as Latin-1), and the advice for a caller who uploads one as a transcript. */
const CONTAINERS = {
  gzip: ['\x1f\x8b', 'is compressed with gzip. Unpack it first, or use "anabranch import"'],
  zstd: ['\x28\xb5\x2f\xfd', 'is compressed with zstd. Unpack it first, or use "anabranch import"'],
  sqlite: ['SQLite format 3\0', 'is a SQLite database. Use "anabranch import", and give its path'],
  zip: ['PK\x03\x04', 'is a zip archive. Unpack it, and import the folder'],
  xz: ['\xfd7zXZ\0', 'is compressed with xz. Unpack it first'],
  bzip2: ['BZh', 'is compressed with bzip2. Unpack it first'],
  tar: ['ustar', 'is a tar archive. Unpack it, and import the folder'],
} as const;

/** The offset of tar's magic bytes. All other kinds have theirs at the start of the file. */
const TAR_MAGIC_OFFSET = 257;

export type Container = keyof typeof CONTAINERS;

export function containerOf(opening: Buffer): Container | undefined {
  const start = opening.toString('latin1', 0, 512);
  return (Object.keys(CONTAINERS) as Container[]).find((kind) =>
    kind === 'tar'
      ? start.startsWith(CONTAINERS.tar[0], TAR_MAGIC_OFFSET) &&
        start[TAR_MAGIC_OFFSET - 1] === '\0'
      : start.startsWith(CONTAINERS[kind][0]),
  );
}

export const containerAdvice = (kind: Container): string => `The file ${CONTAINERS[kind][1]}.`;
