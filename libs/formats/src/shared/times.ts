/** No conversation is older, and a count of seconds reaches this number only in the year 5138. */
const EARLIEST_MILLIS = 1e11;
const LATEST_MILLIS = Date.UTC(9999, 0);
const WITHOUT_OFFSET = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?$/;

/**
 * A time as tools write it: in ISO 8601, or as seconds or milliseconds since 1970. One without an
 * offset is read as UTC, so that the server's own time zone changes nothing.
 */
export function toMillis(time: unknown): number | undefined {
  let millis = NaN;
  if (typeof time === 'number') millis = time < EARLIEST_MILLIS ? time * 1000 : time;
  if (typeof time === 'string') millis = Date.parse(WITHOUT_OFFSET.test(time) ? `${time}Z` : time);
  return millis >= EARLIEST_MILLIS && millis < LATEST_MILLIS ? Math.floor(millis) : undefined;
}
