const MiB = 1024 * 1024;

export const LIMITS = {
  requestBytes: 64 * MiB,
  messageBytes: 32 * MiB,
  messagesPerAppend: 10_000,
  /** Applies to a file that is a single JSON document, which has to be read into memory whole. */
  messagesPerImport: 100_000,
  importBytes: 2048 * MiB,
  linesPerImport: 1_000_000,
  runsPerFile: 1_000_000,
  /** The highest revision at which an imported bundle (an exported session) may start. Lower ones are filled with padding. */
  revisionsBeforeBundle: 10_000_000,
  nesting: 256,
  keyLength: 1024,
  nameLength: 255,
  sourcesPerMerge: 64,
  unfinishedJobsPerBranch: 256,
  autosavesPerClose: 100,
  dataRulesPerSession: 64,
  attemptsPerJob: 3,
} as const;
