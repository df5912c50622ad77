import type { ToolCall } from '../events/message-facts.js';

/** Indexes into `calls`, oldest first. The calls before `next` have been answered. */
interface Positions {
  readonly all: number[];
  next: number;
}

function addTo(lists: Map<string, Positions>, key: string, position: number): void {
  const list = lists.get(key);
  if (list) list.all.push(position);
  else lists.set(key, { all: [position], next: 0 });
}

/** Tool calls that await results. Real agents reuse ids, so a result answers the oldest matching call. */
export class CallQueue<Call> {
  private readonly calls: (Call | undefined)[] = [];
  private readonly byId = new Map<string, Positions>();
  private readonly byName = new Map<string, Positions>();
  private readonly byAge: Positions = { all: [], next: 0 };

  add({ id, name }: ToolCall, call: Call): void {
    const position = this.calls.push(call) - 1;
    addTo(this.byId, id, position);
    addTo(this.byName, name, position);
    this.byAge.all.push(position);
  }

  takeById(id: string): Call | undefined {
    return this.take(this.byId.get(id));
  }

  /** Matches a result that has no id: takes the oldest call of the named tool, or else the oldest call of all. */
  takeByTool(name: string): Call | undefined {
    return this.take(this.byName.get(name)) ?? this.take(this.byAge);
  }

  private take(list: Positions | undefined): Call | undefined {
    while (list && list.next < list.all.length) {
      const position = list.all[list.next++] ?? 0;
      const call = this.calls[position];
      this.calls[position] = undefined;
      if (call !== undefined) return call;
    }
    return undefined;
  }
}
