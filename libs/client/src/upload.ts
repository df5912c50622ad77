// The file of an import, as the caller gives it.

import { AnabranchError } from './error.js';

/** Plain data is sent as its JSON. That of a path, a stream, a blob or a promise would not be the file. */
export function checkIsFile(file: unknown): void {
  if (file instanceof Uint8Array || typeof file === 'function') return;
  const isObject = typeof file === 'object' && file !== null;
  if (isObject && !(Symbol.asyncIterator in file || Symbol.toStringTag in file)) return;
  throw new AnabranchError(
    'invalid_request',
    'Give the file as a Uint8Array, or as a function that opens it, such as () => createReadStream(path).',
  );
}

/** One try's reading of the file. */
export class Upload {
  /** The caller's own file has failed. To `fetch`, that looks like a failure of the network. */
  failure: AnabranchError | undefined;

  /**
   * The file is opened only when its bytes are wanted. If no connection came about, an open one would
   * never be closed, and its error would have no listener.
   */
  async *bytesOf(open: () => AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    try {
      yield* open();
    } catch (error) {
      const message = `The file cannot be read (${String(error)}).`;
      throw (this.failure = new AnabranchError('invalid_request', message));
    }
  }
}
