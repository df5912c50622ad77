// Converts messages and states into the input of the domain's decisions, using their formats' codecs.

import type { NewMessage, NewState } from '#domain';
import { readMessage, readState, type Reading } from '#formats';
import { limitedBody } from '#session-store';

export function newMessage(
  format: string,
  text: string,
  value: unknown,
  field: string,
): NewMessage {
  return messageAsRead(readMessage(format, value, field), text, field);
}

export function messageAsRead(
  { facts, claims, settings, replacement, prompt }: Reading,
  text: string,
  field: string,
): NewMessage {
  return {
    body: limitedBody(text, field),
    facts,
    claims,
    replacement:
      replacement &&
      ((target) => {
        const made = replacement(target, text);
        return { facts: made.facts, body: limitedBody(made.text, field) };
      }),
    settings: settings && {
      ...settings,
      patch(other) {
        const fields = other && (JSON.parse(Buffer.from(other.body.content).toString()) as object);
        return newState('patch', JSON.stringify({ ...fields, ...settings.patch }));
      },
    },
    prompt:
      prompt &&
      ((base, held) => {
        const patch = prompt(base, held);
        return patch === undefined ? undefined : newState('patch', patch);
      }),
  };
}

export function newState(mode: NewState['mode'], text: string): NewState {
  return { mode, body: limitedBody(text, 'state'), tokens: readState(text) };
}
