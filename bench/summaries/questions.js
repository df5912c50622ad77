// Multiple-choice questions about a branch, made from its transcript.

import { createHash } from 'node:crypto';
import { hasSucceeded, withoutBodies } from './calls.js';
import { actionsOf, callFact, changedPaths, editedBy, errorFact, namedBy } from './facts.js';

const MOST_CHOICES = 4;
const LONGEST_CHOICE = 100;
const WRITTEN_BY_A_COMMAND =
  />>? *([\w./-]+\.[a-z]\w*)|\bsed -i.* ([\w./-]+\.[a-z]\w*) *(?:&&|$)/gm;

const hashOf = (text) => createHash('sha256').update(text).digest('hex');

/** Shuffles items into an order that is the same in every run, and gives no hint of the right answer. */
const shuffled = (items, seed, textOf = (item) => item) =>
  items.toSorted((a, b) => (hashOf(seed + textOf(a)) < hashOf(seed + textOf(b)) ? -1 : 1));

const short = (text) => text.slice(0, LONGEST_CHOICE);
const labelOf = (call) => short(callFact(call).label);
/** Shortens every path to its file name, so that the form of a path does not give the answer away. */
const fileOf = (path) => path.split(/[\\/]/).at(-1);

/** Builds a question whose wrong choices are the `others` not in `alsoRight`. Without any, there is no question. */
function questionOf(text, right, others, alsoRight = []) {
  const isRight = new Set([right, ...alsoRight]);
  const wrong = [...new Set(others)].filter((choice) => !isRight.has(choice));
  if (wrong.length === 0) return [];
  const some = shuffled(wrong, right).slice(0, MOST_CHOICES - 1);
  const choices = shuffled([right, ...some], text + some.join());
  return { text, choices, answer: choices.indexOf(right) };
}

const writtenBy = (call) => [
  ...editedBy(call),
  ...Array.from(
    withoutBodies(call.command ?? '').matchAll(WRITTEN_BY_A_COMMAND),
    ([, a, b]) => a ?? b,
  ),
];

function aboutFailures({ calls }) {
  const failed = calls.filter((call) => call.failed);
  const errorsOf = (some) => some.flatMap(errorFact).map(({ label }) => short(label));
  return failed.flatMap((call) => {
    const label = labelOf(call);
    const alike = calls.filter((other) => other.name === call.name && hasSucceeded(other));
    const tries = failed.filter((other) => labelOf(other) === label);
    return [
      questionOf(
        'Which of these failed at least once?',
        label,
        alike.map(labelOf),
        failed.map(labelOf),
      ),
      ...errorsOf([call]).map((error) =>
        questionOf(`Which error did this give: ${label}`, error, errorsOf(failed), errorsOf(tries)),
      ),
    ].flat();
  });
}

/** Asks which file fixed a call, where exactly one file was written between its failure and its success. */
function aboutFixes({ calls }) {
  const labels = calls.map(labelOf);
  const files = calls.flatMap((call) => [...namedBy(call), ...writtenBy(call)]).map(fileOf);
  return calls.flatMap((call, at) => {
    const isLastFailure = !calls.some(
      (later, index) => index > at && later.failed && labels[index] === labels[at],
    );
    const next = labels.indexOf(labels[at], at + 1);
    if (!call.failed || !isLastFailure || next === -1 || !hasSucceeded(calls[next])) return [];
    const between = calls.slice(at + 1, next + 1);
    const written = [...new Set(between.filter(hasSucceeded).flatMap(writtenBy).map(fileOf))];
    // A file that the question itself names could be chosen with no context.
    if (written.length !== 1 || labels[at].includes(written[0])) return [];
    const text = `This failed and later worked: ${labels[at]}\nWhich file was written between its last failure and its success?`;
    const mentioned = files.filter((file) =>
      between.some((other) => other.command?.includes(file) && other !== calls[next]),
    );
    return questionOf(text, written[0], files, mentioned);
  });
}

/** Asks which action was taken. Wrong choices pair a tool that changes something with what the run only looked up. */
function aboutActions({ calls }) {
  const tools = calls.filter(({ command, args }) => !command && args.length > 0);
  const done = tools.filter((call) => hasSucceeded(call) && actionsOf(call).length > 0);
  const choiceOf = ({ name }, { args: [{ value }] }) => short(`${name}(${value})`);
  const rights = done.map((call) => choiceOf(call, call));
  const pairs = done.flatMap((call) =>
    tools
      .filter(({ args }) => args[0].name === call.args[0].name)
      .map((other) => choiceOf(call, other)),
  );
  return rights.flatMap((right) =>
    questionOf('Which of these has already been done?', right, pairs, rights),
  );
}

function aboutFiles(transcript) {
  const changed = changedPaths(transcript).map(fileOf);
  const named = transcript.calls.flatMap(namedBy).map(fileOf);
  const written = [...changed, ...transcript.calls.flatMap(writtenBy).map(fileOf)];
  return changed.flatMap((file) =>
    questionOf('Which of these files has already been changed?', file, named, written),
  );
}

export const TOPICS = {
  failed: { heading: 'What failed', questionsIn: aboutFailures },
  fixed: { heading: 'What fixed it', questionsIn: aboutFixes },
  done: {
    heading: 'What is done',
    questionsIn: (transcript) => [...aboutActions(transcript), ...aboutFiles(transcript)],
  },
};

/** Returns at most `most` questions on each topic, as `{ topic, text, choices, answer }`. */
export const questionsAbout = (transcript, most) =>
  Object.entries(TOPICS).flatMap(([topic, { questionsIn }]) => {
    const keyOf = ({ text, choices, answer }) => text + choices[answer];
    const distinct = new Map(
      questionsIn(transcript).map((question) => [keyOf(question), question]),
    );
    return shuffled([...distinct.values()], topic, keyOf)
      .slice(0, most)
      .map((question) => ({ topic, ...question }));
  });
