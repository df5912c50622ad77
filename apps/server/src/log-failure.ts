import { Logger } from '@nestjs/common';
import { Problem } from '#domain';

const logger = new Logger('Anabranch');

/** An error's own message can quote a user's text, so only its kind and its stack are logged. */
export function logFailure(during: string, error: unknown): void {
  if (error instanceof Problem) {
    logger.error(`${during}: ${error.code}`);
  } else if (error instanceof Error) {
    const stack = error.stack ?? '';
    const frames = stack.slice(stack.indexOf(error.message) + error.message.length);
    logger.error(`${during}: ${error.name}${frames}`);
  } else {
    logger.error(`${during}: a ${typeof error} was thrown`);
  }
}
