// Files that are not text, but may have transcripts inside.

/** Each kind's mark, in Latin-1, and what to tell a caller who sends such a file as a transcript. */
const CONTAINERS = {
  gzip: ['\x1f\x8b', 'is compressed with gzip. Unpack it first, or use "anabranch import"'],
  zstd: ['\x28\xb5\x2f\xfd', 'is compressed with zstd. Unpack it first, or use "anabranch import"'],
  sqlite: ['SQLite format 3\0', 'is a SQLite database. Use "anabranch import", and give its path'],
  zip: ['PK\x03\x04', 'is a zip archive. Unpack it, and import the folder'],
  xz: ['\xfd7zXZ\0', 'is compressed with xz. Unpack it first'],
  bzip2: ['BZh', 'is compressed with bzip2. Unpack it first'],
  tar: ['ustar', 'is a tar archive. Unpack it, and import the folder'],
} as const;

/** The other kinds have their mark at the start. */
const TAR_MARK_AT = 257;

export type Container = keyof typeof CONTAINERS;

export function containerOf(opening: Buffer): Container | undefined {
  const start = opening.toString('latin1', 0, 512);
  return (Object.keys(CONTAINERS) as Container[]).find((kind) =>
    kind === 'tar'
      ? start.startsWith(CONTAINERS.tar[0], TAR_MARK_AT) && start[TAR_MARK_AT - 1] === '\0'
      : start.startsWith(CONTAINERS[kind][0]),
  );
}

export const containerAdvice = (kind: Container): string => `The file ${CONTAINERS[kind][1]}.`;
