import { Injectable } from '@nestjs/common';
import pLimit from 'p-limit';
import type { Delivery } from '../../platform/http/streaming.js';

/** Lets one large conversion be in memory at a time. It stays there until the client has read its answer. */
@Injectable()
export class LargeConversions {
  private readonly oneAtATime = pLimit(1);
  /** A query that runs again for the same request must not wait for the turn that it already has. */
  private readonly turns = new WeakMap<Delivery, Promise<void>>();

  /** Returns a function that waits for one request's turn, and may be called again. The turn lasts until the delivery ends. */
  turnFor(delivery: Delivery | undefined): () => Promise<void> {
    return () => {
      if (!delivery) return this.oneAtATime(() => undefined);
      const turn = this.turns.get(delivery) ?? this.enqueue(delivery);
      this.turns.set(delivery, turn);
      return turn;
    };
  }

  private enqueue(delivery: Delivery): Promise<void> {
    delivery.blocksOthers = true;
    return new Promise((start) => {
      void this.oneAtATime(() => {
        start();
        return delivery.ended;
      });
    });
  }
}
