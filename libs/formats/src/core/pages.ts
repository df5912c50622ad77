// A transcript may be far larger than memory, so it is read a page at a time.

/** The size of one batch of transcript lines. A batch this small usually fits in a single record of the event log. */
const PAGE_BYTES = 384 * 1024;
const PAGE_MESSAGES = 1000;

export const isFullPage = (messages: number, bytes: number): boolean =>
  messages >= PAGE_MESSAGES || bytes >= PAGE_BYTES;
