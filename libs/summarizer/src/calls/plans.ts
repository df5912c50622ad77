// Tracks an agent's to-do list. Some tools rewrite the whole list, and others change one item at a time.

import { isFields, type CallPart } from '#formats';
import { fieldsOf, stringsIn } from './arguments.js';

const CLOSED = /^(?:completed?|done|cancell?ed|deleted)$/;
const OPEN_BOX = /^[-* ]{0,8}\[[ -]\] (.+)/gm;
const MAX_STEPS = 50;

export class Plan {
  private readonly open = new Map<string, string>();
  private created = 0;

  /** Applies a successful call and returns the open steps, or undefined if the call does not change the plan. */
  after(call: CallPart, output: string): string[] | undefined {
    const { todos, plan, task_list: tasks, subject, taskId, status } = fieldsOf(call);
    const list = todos ?? plan ?? tasks;
    if (typeof todos === 'string')
      return Array.from(todos.matchAll(OPEN_BOX), ([, step = '']) => step);
    if (Array.isArray(list))
      return list
        .filter(isFields)
        .filter((item) => !CLOSED.test(String(item.status)))
        .flatMap(({ content, step, title, description }) =>
          stringsIn(content ?? step ?? title ?? description),
        );

    const [text] = stringsIn(subject);
    if (call.name === 'TaskCreate' && text !== undefined) {
      this.created++;
      this.open.set(/#(\w+)/.exec(output)?.[1] ?? String(this.created), text);
    } else if (call.name !== 'TaskUpdate') return undefined;
    else if (CLOSED.test(String(status))) this.open.delete(String(taskId));
    else if (text !== undefined) this.open.set(String(taskId), text);

    const steps: string[] = [];
    for (const step of this.open.values()) if (steps.push(step) === MAX_STEPS) break;
    return steps;
  }
}
