// The "test of use" of a summary: a model answers questions about a branch, given one context at a time.

import { CutOff, Model } from '../../dist/libs/summarizer/src/llm/model.js';

const NOTHING = 'no context';

const LETTERS = 'ABCD';
const ANSWER_TOKENS = 12;
const SYSTEM =
  'You take over the work of another agent. Answer a question about that work with the letter of one choice, and nothing else. If you cannot tell, guess.';

/** The context comes first, so that a server's prompt cache serves every question after the first. */
const promptOf = (context, { text, choices }) =>
  [
    `<earlier_work>\n${context || 'Nothing is known.'}\n</earlier_work>\n`,
    text,
    ...choices.map((choice, at) => `${LETTERS[at]}) ${choice}`),
    '\nAnswer with one letter.',
  ].join('\n');

/** Returns the index of the choice that an answer names, or -1. An "A" that starts a sentence is not a choice. */
function choiceIn(answer, { choices }) {
  const letter = /\b(?!A [a-z])[A-D]\b/.exec(answer)?.[0];
  const at = letter ? LETTERS.indexOf(letter) : -1;
  return at < choices.length ? at : -1;
}

async function answerOf(model, prompt) {
  try {
    return await model.ask({
      system: SYSTEM,
      prompt,
      maxOutputTokens: ANSWER_TOKENS,
      temperature: 0,
    });
  } catch (error) {
    if (error instanceof CutOff) return error.text;
    throw error;
  }
}

/** Returns each question with the model's answers: one given each of the `contexts`, and one given no context. */
export async function answered(questions, contexts, settings) {
  const model = new Model(settings, { signal: new AbortController().signal });
  const results = questions.map((question) => ({ ...question, replies: {} }));
  for (const [row, context] of Object.entries({ ...contexts, [NOTHING]: '' })) {
    for (const question of results) {
      const said = await answerOf(model, promptOf(context, question));
      question.replies[row] = { said, choice: choiceIn(said, question) };
    }
  }
  return results;
}
