import { Injectable } from '@nestjs/common';
import pLimit from 'p-limit';

/** Lets one large conversion be in memory at a time. It stays there until the client has read its answer. */
@Injectable()
export class LargeConversions {
  private readonly oneAtATime = pLimit(1);

  /** Returns a function that waits for one request's turn, and may be called again. The turn lasts until `answered`. */
  turnUntil(answered: Promise<void> | undefined): () => Promise<void> {
    let turn: Promise<void> | undefined;
    return () =>
      (turn ??= new Promise((start) => {
        void this.oneAtATime(() => {
          start();
          return answered;
        });
      }));
  }
}
