export const SHARED = Symbol('shared');

/**
 * An immutable object that many others may point to, such as an entry. A snapshot stores it once, and reads it only
 * when one of its fields is used. It keeps its identity within one loaded session, so `===` works on it.
 *
 * All other objects are copied into the shared object that holds them. Compare those by value.
 */
export interface Shared {
  readonly [SHARED]: true;
}
