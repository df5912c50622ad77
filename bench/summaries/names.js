// Identifiers: those that an agent made and needs again, and those that a summary makes up.

import { withoutBodies } from './calls.js';
import { editedBy } from './facts.js';
import { plain } from './words.js';

const SEARCHING_TOOL = /grep|glob|search|^find/i;
const SEARCHING_COMMAND =
  /(?:^|[|;&(]\s*|git |xargs )(?:e?grep|rg|ag|find|fd) [^|;&\n]*(?:\\?\|\w[^|;&\n]*)*/gm;
const DECLARATION =
  /\b(?:def|class|function|const|let|var|interface|type|enum|struct|trait|fn|func) +(\w+)/g;
const PATH = /(?<![\w.@$-])[\w.@-]+(?:\/[\w.@-]+)+\.[a-z]\w*/g;

/** Only a word in snake_case or camelCase can be told from English. */
const namesIn = (text) =>
  (plain(text).match(/\w+/g) ?? []).filter(
    (word) =>
      word.length > 3 &&
      word.length < 80 &&
      /^_*[a-z]/i.test(word) &&
      /[a-z\d][A-Z]|[^_]_+[^_]/.test(word),
  );

const textOfCall = ({ args }) => args.map(({ value }) => value).join('\n');

function searchedIn(call) {
  if (!call.command) return SEARCHING_TOOL.test(call.name) ? textOfCall(call) : '';
  return (withoutBodies(call.command).match(SEARCHING_COMMAND) ?? []).join('\n');
}

/** What a call writes into a file or runs. A search's pattern is a guess, and makes no name. */
function writtenIn(call) {
  if (call.command) return call.command.replace(SEARCHING_COMMAND, ' ');
  if (editedBy(call).length === 0) return '';
  return textOfCall({ args: call.args.filter(({ name }) => !/^old/i.test(name)) });
}

/**
 * Gives a function from a cut to the names needed after it. A name is the agent's if it wrote it
 * before any prompt or result had it.
 */
export function namesNeededIn({ lines, calls }) {
  const firstGiven = new Map();
  for (const { at, role, text } of lines) {
    if (role === 'assistant') continue;
    for (const name of namesIn(text)) if (!firstGiven.has(name)) firstGiven.set(name, at);
  }
  const [made, lastUsed, lastSearched, declared] = [new Map(), new Map(), new Map(), new Map()];
  for (const call of calls) {
    const written = call.failed && !call.command ? '' : writtenIn(call);
    for (const name of namesIn(written)) {
      if (!made.has(name) && !(firstGiven.get(name) < call.at)) made.set(name, call.at);
    }
    for (const [, name] of written.matchAll(DECLARATION)) {
      if (!declared.has(name)) declared.set(name, call.at);
    }
    for (const name of namesIn(textOfCall(call))) lastUsed.set(name, call.at);
    for (const name of namesIn(searchedIn(call))) lastSearched.set(name, call.at);
  }

  return (cut) => {
    const needed = [...made.keys()].filter(
      (name) => made.get(name) < cut && lastUsed.get(name) >= cut,
    );
    const facts = (names) => names.map((name) => ({ label: name, forms: [{ name }] }));
    return {
      namesNeeded: facts(needed),
      namesDeclared: facts(needed.filter((name) => declared.get(name) < cut)),
      namesSearched: facts(needed.filter((name) => lastSearched.get(name) >= cut)),
    };
  };
}

/** The names and paths of a text that are nowhere in the transcript. */
export function inventedIn(text, { lines }) {
  const bare = plain(text).replace(/\$[A-Z]+\//g, ' ');
  const source = lines.map((line) => line.text).join('\n');
  return [...new Set([...namesIn(bare), ...(bare.match(PATH) ?? [])])].filter(
    (name) =>
      !source.includes(name) &&
      !lines.some((line) => line.json.includes(name) || plain(line.text).includes(name)),
  );
}
