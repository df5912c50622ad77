import type { Fields } from '#formats';
import { failureOf, replyOf, type Hook } from '../kit/hook.js';
import type { Host } from '../kit/host.js';
import { requestIn, type Request } from '../kit/protocol.js';
import { conversationId, detailsOf, refreshSchema } from './details.js';
import { install, uninstall } from './install.js';
import { handOver, prepareLoad } from './load-file.js';
import { keyFor, notePerson, separateKey } from './people.js';
import { join } from './recovery.js';
import { refresh } from './refresh.js';
import { respondToSend } from './sends/hook.js';
import { stepsAfter } from './transcript/steps.js';

const NAME = 'openclaw';

/** While the store cannot say whose the chat's session is, the person gets a separate one. */
async function withOwnKey(request: Request, { store }: Hook): Promise<Request> {
  const details = detailsOf(request);
  const { key, person } = details;
  if (person === undefined) return request;
  const own = await store
    .connect()
    .then((client) => keyFor(client, key, person))
    .catch(() => separateKey(key, person));
  return { ...request, details: { ...details, key: own } };
}

async function respond(input: Fields, hook: Hook): Promise<object> {
  if (input.warmUp) return hook.store.connect().then(() => ({ text: '' }));
  const request = await withOwnKey(requestIn(input, NAME), hook);
  const details = detailsOf(request);
  const { person } = details;
  const aboutSend = respondToSend({ ...input, details }, hook);
  if (aboutSend) return aboutSend;
  if (request.event === 'command') return handOver(details, await hook.handle(request));
  try {
    return await hook.withMirror(request, async (mirror) => {
      if (input.refresh === undefined) {
        if (person !== undefined) await notePerson(mirror, person);
        return replyOf({ lines: mirror.notices });
      }
      const wanted = refreshSchema.parse(input.refresh);
      const { isRecovery, ...result } = await refresh(mirror, details, wanted);
      return handOver(details, replyOf(result), isRecovery);
    });
  } catch (error) {
    return failureOf(error, 'Not saved yet: ');
  }
}

export const openClaw: Host = {
  name: NAME,
  commandPrefix: '/',
  install,
  uninstall,
  respond,

  open(request) {
    const details = detailsOf(request);
    return {
      id: conversationId(details),
      key: details.key,
      parent: details.parent,
      obstacle: details.obstacle,
      stepsAfter: (cursor) => stepsAfter(details, cursor),
      join: (session) => join(details, session),
      prepare: (target) => prepareLoad(details, target, openClaw),
    };
  },

  idOf: (line) => line.id,
  startsCompaction: ({ type }) => type === 'compaction' || type === 'reset',
};
