import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { Deployment } from '../support/deployment.js';
import { inCheckout } from '../support/folders.js';

test("the tutorial's commands print what the page shows", async () => {
  const page = readFileSync(inCheckout('docs/tutorial.md'), 'utf8');
  const steps = [...page.matchAll(/^```console\n([^]*?)^```/gm)].flatMap(([, block]) =>
    block.split(/^\$ anabranch /m).slice(1),
  );
  expect(steps.at(0)).toMatch(/^import /);
  expect(steps).toContainEqual(expect.stringMatching(/^session merge /));

  const deployment = new Deployment({ ACTOR: 'ada' });
  for (const step of steps) {
    const [line, ...shown] = step.trimEnd().split('\n');
    const printed = await deployment.succeed(
      line.replace(/examples\/\S+/, (file) => `"${inCheckout(file)}"`),
    );
    expect(printed.trimEnd()).toBe(shown.join('\n'));
  }
});
