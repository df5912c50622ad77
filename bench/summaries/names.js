// Finds the identifiers that an agent created and needs again, and those that a summary invents.

import { withoutBodies } from './calls.js';
import { editedBy } from './facts.js';
import { plain } from './words.js';

const SEARCHING_TOOL = /grep|glob|search|^find/i;
const SEARCHING_COMMAND =
  /(?:^|[|;&(]\s*|git |xargs )(?:e?grep|rg|ag|find|fd) [^|;&\n]*(?:\\?\|\w[^|;&\n]*)*/gm;
const DECLARATION =
  /\b(?:def|class|function|const|let|var|interface|type|enum|struct|trait|fn|func) +(\w+)/g;
const PATH = /(?<![\w.@$-])[\w.@-]+(?:\/[\w.@-]+)+\.[a-z]\w*/g;

/** Returns the identifiers in a text. Only snake_case and camelCase words can be told apart from English. */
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

/** Returns the text that a call writes to a file or runs. Search patterns are left out: they define no names. */
function writtenIn(call) {
  if (call.command) return call.command.replace(SEARCHING_COMMAND, ' ');
  if (editedBy(call).length === 0) return '';
  return textOfCall({ args: call.args.filter(({ name }) => !/^old/i.test(name)) });
}

/**
 * Returns a function that lists the names needed after a given cut. A name counts only if the agent wrote it
 * before it appeared in any prompt or tool result.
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

/** Returns the names and paths in a text that occur nowhere in the transcript. */
export function inventedIn(text, { lines }) {
  const bare = plain(text).replace(/\$[A-Z]+\//g, ' ');
  const source = lines.map((line) => line.text).join('\n');
  return [...new Set([...namesIn(bare), ...(bare.match(PATH) ?? [])])].filter(
    (name) =>
      !source.includes(name) &&
      !lines.some((line) => line.json.includes(name) || plain(line.text).includes(name)),
  );
}
