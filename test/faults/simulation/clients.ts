// Clients that send random commands and reads to random instances, and note what they are told.

import { NO_ANSWER } from './instance.js';

const PATIENCE_MS = 3000;
const UNSETTLED = ['unavailable', 'outcome_unknown', 'no_answer'];

const WEIGHTS = {
  read: 8,
  append: 6,
  fencedAppend: 2,
  merge: 4,
  fork: 1,
  restore: 1,
  state: 1,
  checkpoint: 1,
  switch: 1,
};

/** What the clients of one session have been told of it, and all that they have asked. */
export class Shared {
  branches = ['main'];
  checkpoints = [];
  /** `{ branch, version }` of each context that was read. */
  versions = [{ branch: 'main', version: 0 }];
  operations = [];

  constructor(key) {
    this.key = key;
  }
}

/** Each gives a request, and the `intent` by which the model is to follow it. */
class Choices {
  constructor(dice, shared, name) {
    // Few branches at a time, so that commands meet.
    const branches = ['main', ...shared.branches.slice(-2)];
    Object.assign(this, { dice, shared, name, branches, branch: dice.pick(branches) });
  }

  version = () => this.dice.pick(this.shared.versions.slice(-4));

  ref() {
    const { branch, version } = this.version();
    const [branches, checkpoints] = [this.branches, this.shared.checkpoints.slice(-1)];
    return this.dice.pick([...branches, ...checkpoints, `${branch}@${version}`]);
  }

  texts = () =>
    ['user', 'assistant']
      .slice(this.dice.pick([0, 1]))
      .map((role) => JSON.stringify({ role, content: `<${this.name} ${role}>` }));

  read = () => ({
    request: ['GET', `context?ref=${this.branch}`],
    intent: { branch: this.branch },
  });

  append(fields = this.dice.chance(0.8) ? { branch: this.branch } : {}) {
    const texts = this.texts();
    const messages = texts.map((text) => JSON.parse(text));
    return { request: ['POST', 'messages', { ...fields, messages }], intent: { ...fields, texts } };
  }

  fencedAppend() {
    const { branch, version } = this.version();
    return this.append({ branch, ifVersion: version });
  }

  merge() {
    const sources = [this.ref(), this.ref()].slice(this.dice.pick([0, 1]));
    const how = this.dice.pick([{ strategy: 'verbatim' }, { summary: this.name }, {}, {}]);
    return this.post('merges', { branch: this.branch, sources, ...how });
  }

  fork = () => this.post('branches', { name: this.name, from: this.ref() });

  restore() {
    const [ref, branch] = [this.ref(), this.branch];
    return { request: ['POST', `restore/${ref}`, { branch }], intent: { ref, branch } };
  }

  state() {
    const intent = { branch: this.branch, field: this.dice.pick(['a', 'b']), value: this.name };
    const state = { data: { [intent.field]: intent.value } };
    return { request: ['PATCH', 'state', { branch: this.branch, state }], intent };
  }

  checkpoint() {
    const [name, at] = [this.name, this.ref()];
    return { request: ['POST', `checkpoints/${name}`, { at }], intent: { name, at } };
  }

  switch = () => ({ request: ['POST', `switch/${this.branch}`], intent: { branch: this.branch } });

  post = (path, body) => ({ request: ['POST', path, body], intent: body });
}

export class Client {
  /** `instances` is changed in place as they are replaced. */
  constructor(name, { world, dice, instances, shared, trace }) {
    Object.assign(this, { name, world, dice, instances, shared, trace });
  }

  async run(count) {
    for (let at = 0; at < count; at++) {
      await this.world.sleep(this.dice.between(0, 600));
      await this.perform(`${this.name}-${at}`, this.dice.weighted(WEIGHTS));
    }
  }

  /** Its name is its actor, by which its events are found in the log. */
  async perform(name, kind) {
    const { world, dice, shared } = this;
    const { request, intent } = new Choices(dice, shared, name)[kind]();
    // A key would hide a duplicate that the server itself made.
    const isKeyed = kind !== 'read' && dice.chance(0.5);
    const operation = { name, kind, intent, sentAt: world.revisionOf(shared.key) };
    shared.operations.push(operation);

    const send = () => this.send(request, name, isKeyed);
    const settle = async () => {
      const answer = await send();
      return !UNSETTLED.includes(answer.json.code) && answer;
    };
    const { json } = await (isKeyed ? world.until(`${name} is settled`, settle) : send());
    const answeredAt = world.revisionOf(shared.key);
    Object.assign(operation, { code: json.code ?? 'ok', answer: json, answeredAt });
    if (operation.code !== 'ok') return;
    if (kind === 'fork') shared.branches.push(name);
    if (kind === 'checkpoint') shared.checkpoints.push(name);
    if (kind === 'read') shared.versions.push({ branch: intent.branch, version: json.version });
  }

  async send(request, name, isKeyed) {
    const instance = this.dice.pick(this.instances);
    const session = instance.api.session(this.shared.key).as(name);
    const answer = await Promise.race([
      (isKeyed ? session.keyed(name) : session).send(...request),
      this.world.sleep(PATIENCE_MS).then(() => NO_ANSWER),
    ]);
    this.trace(`${instance.name} tells ${name} ${answer.text}`);
    return answer;
  }
}
