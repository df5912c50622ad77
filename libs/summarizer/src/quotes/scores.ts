// Scores how useful one of the agent's sentences is to the next agent. The keywords are English, so in other languages
// a sentence is scored only by its numbers, identifiers and position.

import type { Sentence } from './sentences.js';

const VERDICT =
  /\b(?:verdict|conclu(?:sion|ded?)|bottom line|in (?:short|summary|the end)|tl;?dr|recommend\w*|root cause|the (?:cause|culprit|bug|problem|issue|fix|answer|reason) (?:is|was)|turn(?:s|ed) out|takeaway|overall|dead end|rule[sd]? (?:it |this |that )?out|winner)\b|^\W*(?:(?:final|net|my) )?(?:result|outcome|answer|finding|decision|assessment|status)s?\W{0,3}[:—–]|结论|結論/i;
const RESULT =
  /\b(?:work(?:s|ed)|fix(?:es|ed)|solve[sd]|resolve[sd]|pass(?:es|ed)?|succe\w+|fail\w*|br(?:eaks|oken?)|crash\w*|regress\w*|help(?:s|ed)|found|confirm(?:s|ed)|cause[sd]|because|due to|faster|slower|better|worse|best|wins|viable|worth|(?:un)?safe|useless|pointless|go with|comes? from|too (?:slow|big|large|many|much|expensive)|(?:adopt|abandon|reject|discard|drop|ship|keep)(?:p?ed|p?ing)?|improv\w+|reduc\w+|cuts?|no (?:effect|gain|change|difference)|(?:does|did|is|was|can|could|will)(?: ?not|n['’]t)|won['’]t|can['’]t|instead)\b/i;
/** Matches a sentence about how the agent worked rather than about the result. */
const PROCEDURE =
  /^(?:I|we) (?:\w+ly |also |first |then )?(?:ran|used|read|looked|went|started|checked|tested|tried|set up|measured)\b/i;
const SPECIFIC = /\d|`|\w[_/.]\w|[a-z][A-Z]/;
const LIST_LABEL = /^\W*\d+[.)]\s/;
/** Matches the agent announcing a step, as in "Let me check". The calls already record that step. */
const NARRATION =
  /^\W*(?:(?:now|next|first|then|finally|ok(?:ay)?|alright|so|also|but|and|wait|actually|great|good|perfect|excellent)\b\W+){0,3}(?:let(?: me|['’]s| us)|I(?:['’]ll| will|['’]m going to| am going to| need to| should| want to| also need)|we(?:['’]ll| need to))\b/i;
/** Matches a step announced as an instruction, as in "Now add the test". */
const NEXT_STEP =
  /^(?:now|next|first|then|finally),? (?:I (?:have (?:a|the|all|enough)|can|understand)|add|update|remove|fix|check|run|create|write|read|verify|test|implement|move|make|commit|for|to)\b/i;
const COURTESY =
  /^\W*(?:great|good|perfect|excellent|done|ok(?:ay)?|sure|alright|bye|goodbye)\W*$|\b(?:let me know|feel free|you['’]re (?:welcome|(?:absolutely )?right)|thank(?:s| you)|anything else|happy to|glad|hope (?:this|that)|have a (?:great|good|nice|safe|wonderful))\b/i;
const BOOKKEEPING =
  /\b(?:to-?do|task) list\b|\bmark(?:ing|ed)?\b.{0,60}\bas (?:complete|done|in.progress)/i;
const ASKS =
  /[?？]\W*$|\b(?:please (?:confirm|choose|pick|provide|tell me)|let me know (?:which|if|whether|what))\b/i;
const LEAD_IN = /^#|:\**$/;
const LONGEST_JUDGED = 600;

/** A sentence with at least this score states a result. */
export const RESULT_SCORE = 2;
/** A sentence with at least this score presents itself as the conclusion. */
export const CONCLUSION_SCORE = 4;

export const isQuestion = (sentence: string): boolean => ASKS.test(sentence.slice(-LONGEST_JUDGED));

export function isFiller({ text }: Sentence): boolean {
  const start = text.slice(0, LONGEST_JUDGED);
  if (VERDICT.test(start)) return false;
  const isAside = COURTESY.test(start) && !SPECIFIC.test(start) && !RESULT.test(start);
  return isAside || NARRATION.test(start) || NEXT_STEP.test(start) || BOOKKEEPING.test(start);
}

export function sentenceScore(sentence: Sentence, isAtAnEnd = false): number {
  if (isFiller(sentence)) return -4;
  if (sentence.isCode) return -1;
  const text = sentence.text.slice(0, LONGEST_JUDGED).replace(LIST_LABEL, '');
  const saysNothingAlone = LEAD_IN.test(text) && text.length < 40;
  if (saysNothingAlone) return -1;
  return (
    4 * Number(VERDICT.test(text)) +
    2 * Number(RESULT.test(text)) +
    Number(SPECIFIC.test(text)) +
    Number(isAtAnEnd) -
    2 * Number(PROCEDURE.test(text) && !RESULT.test(text)) -
    2 * Number(isQuestion(text))
  );
}
