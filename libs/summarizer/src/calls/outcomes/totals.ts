// Finds the totals that test runners print, such as "3 failed, 12 passed".

export interface Totals {
  readonly text: string;
  readonly failed: boolean;
}

const LONGEST_LINE = 200;
/** The most lines between two counts of the same run. Runners may list the failed tests between them. */
const MAX_GAP = 20;
const BAD = 'failed|failing|failures?|fail|errors?|errored';
const GOOD = 'passed|passing|pass|succeeded|successful';
const NEUTRAL = `tests? run|tests? completed|test cases|tests?|examples?|specs?|runs?|assertions?|doctests?|propert(?:y|ies)|suites?|total|skipped|skips?|pending|todo|ignored|measured|filtered out|deselected|xfailed|xpassed|warnings?|excluded|flaky|cancelled|incomplete|risky|rerun`;
const NOUN = `${BAD}|${GOOD}|${NEUTRAL}`;
/** Matches `3 failed`, `3 tests failed` and `Failures: 3`. */
const COUNT = new RegExp(
  String.raw`\b(\d+) (?:(?:tests?|specs?|checks?|subtests) (?=fail|pass))?(${NOUN})\b|\b(${NOUN})[:=] *(\d+)\b(?! (?:${NOUN})\b)`,
  'gi',
);
const IS_BAD = new RegExp(`^(?:${BAD})$`, 'i');
const IS_VERDICT = new RegExp(`^(?:fail.*|${GOOD})$`, 'i');
/** Words that runners print around their counts. A line with any other word is not a line of totals. */
const RUNNER_WORDS =
  /\b(?:tests?|suites?|files|results?|summary|total|ok|passed|failed|finished|executed|with|unexpected|in|of|out|and|info|error|warning|duration|time|elapsed|\d[\d.]* ?(?:m?s|m|sec(?:ond)?s?))\b/gi;
const DURATION = /[,;]? (?:finished )?in \d[\d.]* ?(?:m?s|seconds).*| \(\d[\d.]* ?m?s?\)$/;
const TAP_COUNT = /^[#ℹ] (pass|fail) +(\d+)$/;
const UNITTEST_RAN = /^Ran \d+ tests?(?= in )/;
const UNITTEST_END = /^(?:OK|FAILED)(?: \([a-z =,\d]+\))?$/;
const GO_PACKAGE = /^(ok|FAIL)\s+\S+\s+(?:\d[\d.]*s|\(cached\)|\[\w+ failed\])/;
const TAP_TEST = /^(ok|not ok) \d+\b(?!.*# (?:TODO|SKIP))/i;

function countsIn(line: string): (Totals & { isSingle: boolean }) | undefined {
  // A line such as `FAILED: 3` comes from a custom script, and its number is a value rather than a count.
  if (/^[A-Z]+: \d+$/.test(line)) return undefined;
  // Rewrite TAP's `# pass 3` as `3 passed`, and drop the duration and assembly name that `dotnet test` appends.
  const text = line.replace(TAP_COUNT, '$2 $1ed').replace(/, Duration: .*/, '');
  const counts = Array.from(text.matchAll(COUNT), ([, before, noun, label, after]) => ({
    noun: noun ?? label ?? '',
    count: Number(before ?? after),
  }));
  const isOfTests =
    counts.some(({ noun }) => IS_VERDICT.test(noun)) ||
    /^(?:=.* in \d|OK \(\d|Tests: \d)/.test(text);
  if (counts.length === 0 || !isOfTests) return undefined;
  const otherText = text.replace(COUNT, '').replace(RUNNER_WORDS, '');
  if (/\p{L}|["'`]/u.test(otherText)) return undefined;
  return {
    text: text
      .replace(DURATION, '')
      .replace(/^(?:\[\w+\]|[^\p{L}\d])+|[ =]+$/gu, '')
      .replace(/\s+/g, ' '),
    failed: counts.some(({ noun, count }) => count > 0 && IS_BAD.test(noun)),
    isSingle: counts.length === 1 && /^\d/.test(text),
  };
}

/** Adds up the results of runners that print a line for each test or package but no totals. */
function tallyOf(lines: readonly string[], pattern: RegExp, unit: string): Totals[] {
  const marks = lines.flatMap((line) => pattern.exec(line)?.[1] ?? []);
  const failures = marks.filter((mark) => mark !== 'ok').length;
  const text = `${unit}: ${failures} failed, ${marks.length - failures} passed`;
  return marks.length === 0 ? [] : [{ text, failed: failures > 0 }];
}

/** Returns all totals in the order printed. There can be several, because one command may run several suites. */
export function totalsIn(outputLines: readonly string[]): Totals[] {
  const lines = outputLines
    .filter((line) => line.length <= LONGEST_LINE)
    .map((line) => line.trim());
  const found: Totals[] = [];
  let ran: string | undefined;
  let lastSingle = -Infinity;
  for (const [at, line] of lines.entries()) {
    ran = UNITTEST_RAN.exec(line)?.[0] ?? ran;
    if (UNITTEST_END.test(line) && (ran !== undefined || line.includes('='))) {
      found.push({ text: ran ? `${ran}: ${line}` : line, failed: line.startsWith('FAILED') });
      ran = undefined;
      continue;
    }
    const counts =
      /\d/.test(line) && /fail|pass|error|succe|test/i.test(line) ? countsIn(line) : undefined;
    if (!counts) continue;
    // Mocha, Playwright and TAP print each count on its own line, so nearby single counts are joined.
    const isNew = found.at(-1)?.text.includes(counts.text.replace(/^\d+/, '')) === false;
    const follows = counts.isSingle && isNew && at - lastSingle <= MAX_GAP;
    const earlier = follows ? found.pop() : undefined;
    found.push({
      text: earlier ? `${earlier.text}, ${counts.text}` : counts.text,
      failed: counts.failed || earlier?.failed === true,
    });
    if (counts.isSingle) lastSingle = at;
  }
  return found.length > 0
    ? found
    : [...tallyOf(lines, GO_PACKAGE, 'Packages'), ...tallyOf(lines, TAP_TEST, 'Tests')];
}
