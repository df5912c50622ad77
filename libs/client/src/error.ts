/** A refusal by the server, or a failure to reach it. Branch on `code`; `message` says what to do. */
export class AnabranchError extends Error {
  override readonly name = 'AnabranchError';

  constructor(
    readonly code: string,
    message: string,
    /** The rest of the problem. For `stale_write`: `head`, `version`, `epoch` and `movedBy`. */
    readonly facts: Readonly<Record<string, unknown>> = {},
    /** The HTTP status, if there was an answer. */
    readonly status?: number,
  ) {
    super(message);
  }
}
