// For dependency-cruiser, which reads aliases only from a webpack configuration: each `#name` of
// package.json, pointed at its source in place of the built file.

import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';

const { imports } = JSON.parse(readFileSync('package.json', 'utf8'));
const alias = Object.entries(imports).map(([name, built]) => [
  name,
  resolve(built.replace(/dist\/(.*)\.js$/, '$1.ts')),
]);

export default { resolve: { alias: Object.fromEntries(alias) } };
