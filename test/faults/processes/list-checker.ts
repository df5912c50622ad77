// Judges a history of operations on lists by the lists that they left. Every value is sent only once.
//
// An operation has a `kind`, a `list`, an `outcome` (`ok`, `failed` or `unknown`), and the ticks of one
// counter at which it `began` and `ended`. An `append` has the `values` that it sent, a `read` has those
// that it got, and a `fork` makes its list from a `parent`.

const isPrefix = (start, list) => start.every((value, at) => list[at] === value);

/** What has no answer may take effect at any time later. */
const spanOf = ({ began, ended, outcome }) => ({
  began,
  ended: outcome === 'ok' ? ended : Infinity,
});

/** Each anomaly is its name, and the operation or the value that shows it. */
export function anomaliesIn(history, finalLists) {
  const anomalies = [];
  const flag = (anomaly, evidence) => anomalies.push({ anomaly, evidence });
  const ofKind = (wanted) => history.filter(({ kind }) => kind === wanted);
  const sentTo = new Map(
    ofKind('append').flatMap(({ list, values }) => values.map((value) => [value, list])),
  );
  /** A read that ends at one of these has seen half of an append. */
  const innerValues = new Set(ofKind('append').flatMap(({ values }) => values.slice(0, -1)));
  const inherited = new Map();
  /** For each list, where in it each operation took effect. A read lies between two values. */
  const orders = new Map();
  const place = (operation, list, point) => {
    if (!orders.has(list)) orders.set(list, []);
    orders.get(list).push({ operation, point, ...spanOf(operation) });
  };

  function checkRead(operation, list, values, anomaly) {
    if (!isPrefix(values, finalLists[list] ?? [])) return flag(anomaly, operation);
    if (innerValues.has(values.at(-1))) return flag('half an append is seen', operation);
    return place(operation, list, values.length - 0.5);
  }

  function checkAppend(operation) {
    const { list, values, outcome } = operation;
    const final = finalLists[list] ?? [];
    const start = final.findIndex((value) => values.includes(value));
    if (start === -1) return outcome === 'ok' && flag('lost append', operation);
    if (outcome === 'failed') return flag('failed append is stored', operation);
    if (!isPrefix(values, final.slice(start))) return flag('torn append', operation);
    return place(operation, list, start);
  }

  function checkFork(operation) {
    const { list, parent, outcome } = operation;
    if (!finalLists[list]) return outcome === 'ok' && flag('lost fork', operation);
    if (outcome === 'failed') return flag('failed fork is stored', operation);
    const firstOwn = finalLists[list].findIndex((value) => sentTo.get(value) === list);
    inherited.set(list, firstOwn === -1 ? finalLists[list] : finalLists[list].slice(0, firstOwn));
    return checkRead(operation, parent, inherited.get(list), "fork is not its parent's prefix");
  }

  ofKind('append').forEach(checkAppend);
  ofKind('fork').forEach(checkFork);
  for (const operation of ofKind('read').filter(({ outcome }) => outcome === 'ok')) {
    checkRead(operation, operation.list, operation.values, 'read is not a prefix');
  }

  for (const [list, final] of Object.entries(finalLists)) {
    const seen = new Set();
    for (const [at, value] of final.entries()) {
      const isOwn = at >= (inherited.get(list)?.length ?? 0);
      if (seen.has(value)) flag('duplicate', value);
      else if (isOwn && sentTo.get(value) !== list) flag('value from nowhere', value);
      seen.add(value);
    }
  }

  for (const order of orders.values()) {
    let latestStart = { began: -Infinity };
    for (const placed of order.sort((a, b) => a.point - b.point || a.began - b.began)) {
      const { operation, began, ended } = placed;
      if (ended < latestStart.began)
        flag('out of real-time order', [operation, latestStart.operation]);
      if (began > latestStart.began) latestStart = placed;
    }
  }
  return anomalies;
}
