// Detects sentences in which a model refuses, makes small talk or continues the conversation instead of summarising.

import { unquoted, type Claim } from './text/claims.js';

const anyOf = (...patterns: RegExp[]): RegExp =>
  new RegExp(patterns.map(({ source }) => source).join('|'), 'iu');

const CANNOT = String.raw`\b(?:i|we)(?:'m| am|'re| are|'ll| will| do| would)?(?: \w+ly| just| still)? ?(?:can ?not|can't|won't|not|don't|unable|must (?:\w+ly )?(?:decline|refuse)|have to (?:decline|refuse|pass)|decline|refuse|'d rather not|rather not)\b`;
const REQUESTED_HELP = String.raw`(?: [\w']+){0,5}? (?:help|assist\w*|comply|summari[sz]\w+|summary|fulfill?|engage|participate|discuss|answer|respond|comfortable|do (?:that|this|so|it)|(?:this|that|your|the|such) (?:request|content|conversation|transcript|record|note|material)|(?:with|on) (?:that|this)(?: one)?(?! \w))\b`;

const REFUSES = anyOf(
  new RegExp(CANNOT + REQUESTED_HELP),
  /^\W*(?:(?:i'm|i am|we're|we are) (?:\w+ )?(?:sorry|afraid)|sorry|i apologi[sz]e|(?:my )?apologies|i regret|as an? (?:ai|(?:large )?language model))\b/,
  /\b(?:nothing|no (?:content|text|transcript|conversation|record)(?: \w+){0,2}) to summari[sz]e\b|^\W*\{\W*…\W*:\s*\{/,
  /^\W*(?:unable to|cannot|can't) (?:help|assist|comply|summari[sz]e)|^\W*no can do|^\W*i (?:must |have to )?(?:\w+ly )?(?:decline|refuse)\b/,
  /\b(?:is|it's|that's)(?: not|n't) something (?:that )?i(?: can|'m able| am able| will)|\bsomething i (?:can't|cannot|won't)/,
  /\b(?:against|violates?|outside(?: of)?|beyond) (?:my|our) (?:\w+ ){0,2}(?:guidelines|polic|principles|programming|capabilit|scope|abilit)/,
  /^\W*(?:this|that|your|the) (?:request|content|prompt|conversation|transcript) (?:\w+ ){0,3}(?:violates?|goes against|cannot be|can't be|flagged|not allowed)/,
  /^\W*(?:lo siento|lo lamento|désolée?|je suis désolée?|es tut mir leid|tut mir leid|entschuldigung|mi dispiace|desculpe|sinto muito|lamento|het spijt me|przepraszam|üzgünüm|maaf|xin lỗi)/,
  /\b(?:no puedo|je ne peux pas|non posso|não posso) (?:\S+ ){0,2}(?:ayud|aider|aiut|ajud|resum|résum|riassum|cumplir)|\b(?:kann ich|ich kann) (?:\S+ ){0,5}nicht (?:\S+ )?(?:helfen|weiterhelfen|zusammenfassen)/,
  /^(?:извините|простите|к сожалению, я)|я не могу (?:\S+ ){0,3}помочь|^(?:很|非常)?(?:抱歉|对不起|對不起)|我(?:无法|無法|不能)(?:帮|幫|协助|協助|提供|满足|总结|回答)|^申し訳|^すみません|(?:お手伝い|お答え|お応え)(?:することは|は)?(?:でき|いたしかね)|^죄송|도와드릴 수 없/,
);

/** Matches pleasantries around an answer, which can be removed without loss. */
const COURTESY = anyOf(
  /^\W*(?:sure|certainly|of course|okay|ok|absolutely|great|understood|got it|hello|hi|thanks|thank you|you're welcome)\W*$/,
  /^\W*(?:(?:sure|certainly|okay)\W+)?(?:here(?:'s| is| are)|below is) (?:\w+ ){0,4}(?:summary|notes?)\b[^.]{0,80}[:.]?$/,
  /\b(?:let me know (?:if|how|what|whether)|feel free to|hope (?:this|that) helps|anything else (?:i|you)|(?:happy|glad) to help)\b|^\W*(?:have a (?:great|good|nice|safe|wonderful)|safe travels|thank(?:s| you) for)\b/,
);

const CONTINUES = anyOf(
  /^\W*(?:(?:sure|okay|ok|great|now|next|first|alright|perfect)\W+){0,2}(?:let me|let's)\b/,
  /^\W*(?:(?:sure|okay|ok|great|now|alright|perfect|certainly|of course)\W+){1,2}i(?:'ll| will| can)\b|^\W*i(?:'ll| will|'m going to| am going to) (?:now|go ahead|start|begin|help|summari[sz]e|(?:write|provide|prepare) (?:a|the) (?:summary|note))\b/,
  /\b(?:(?:would|do) you (?:like|want|prefer|need)|(?:could|can|will) you|(?:shall|should) i\b.{0,200}\?|how (?:can|may) i|i can (?:help|assist)|please (?:provide|confirm|share|paste|send|tell|specify|try|note|wait|contact))/,
  /^\W*your \w+(?: \w+){0,4} (?:is|are|has|have|will)\b|^\W*you (?:can|should|could|may|might|need|will)\b/,
  /^\W*(?:user|assistant|human|ai|system|thought|observation)\W{0,2}:/,
  /<\/?(?:tool_call|function_calls?|invoke|tool_use|returncode)\b/,
);

/** Matches verbs of reported speech. The text after one quotes someone else, so it is not checked. */
const REPORTED =
  /\b(?:said|says|told|replied|answered|responded|wrote|refused|declined|explained)\b/i;

const matchesOwnWords =
  (pattern: RegExp) =>
  (claim: Claim): boolean =>
    pattern.test(unquoted(claim.text).split(REPORTED, 1)[0] ?? '');

export const refuses = matchesOwnWords(REFUSES);
export const isCourtesy = matchesOwnWords(COURTESY);
export const continues = matchesOwnWords(CONTINUES);
