/** Runs tasks one at a time, in the order in which they were added. A task that fails does not stop later ones. */
export class SerialQueue {
  /** Resolves when all the tasks added so far have finished. */
  settled: Promise<unknown> = Promise.resolve();

  run<Result>(task: () => Promise<Result>): Promise<Result> {
    const result = this.settled.then(task);
    this.settled = result.then(ignore, ignore);
    return result;
  }
}

const ignore = (): undefined => undefined;
