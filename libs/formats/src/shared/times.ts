/** March 1973 in milliseconds. A smaller number is read as seconds, which reach it only in the year 5138. */
const EARLIEST_MILLIS = 1e11;
const LATEST_MILLIS = Date.UTC(9999, 0);
const WITHOUT_OFFSET = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?$/;

/**
 * Converts ISO 8601 text, or seconds or milliseconds since 1970, to milliseconds. A time without an offset is read
 * as UTC, so that the result does not depend on the server's time zone.
 */
export function toMillis(time: unknown): number | undefined {
  let millis = NaN;
  if (typeof time === 'number') millis = time < EARLIEST_MILLIS ? time * 1000 : time;
  if (typeof time === 'string') millis = Date.parse(WITHOUT_OFFSET.test(time) ? `${time}Z` : time);
  return millis >= EARLIEST_MILLIS && millis < LATEST_MILLIS ? Math.floor(millis) : undefined;
}
