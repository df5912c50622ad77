import { randomBytes } from 'node:crypto';
import type { Command } from 'commander';
import { answerText } from '#client';
import { objectOf } from '#json';
import { colors, counted, plain, shellWord } from '#terminal';
import { invoke, type Invocation } from '../invocation.js';
import { printLines } from '../output.js';
import { graphToDraw, renderGraph } from '../render/graph.js';
import { renderContext } from '../render/messages.js';
import { STORY } from './story.js';

/** Shown after `npm run demo`, which is run from a clone, where the command is not on the PATH yet. */
const INSTALL_HINT = 'To have the anabranch command everywhere, run "npm link" here.';

const DEFAULT_URL = 'http://127.0.0.1:7433';

function nextSteps(key: string, { url, data }: { url?: string; data?: string }): string[] {
  const dataFlag = data === undefined ? '' : ` --data ${shellWord(data)}`;
  const storeFlag = url === undefined ? dataFlag : ` --url ${shellWord(url)}`;
  return [
    colors.bold('See it in the console'),
    ...(url === undefined ? [`  anabranch serve${storeFlag}`] : []),
    `  Open ${plain(url?.split(',')[0]?.replace(/\/$/, '') ?? DEFAULT_URL)}/?session=${key}`,
    '',
    colors.bold('Look around'),
    `  anabranch log --session ${key}${storeFlag}`,
    `  anabranch diff try-timeout try-race --session ${key}${storeFlag}`,
    '',
    colors.bold('Go on with your own transcript') +
      ' (a JSON array of OpenAI or Anthropic messages, or a request body)',
    '  anabranch import run.json',
    '  anabranch checkpoint save start',
    '  anabranch session branch idea',
    '  anabranch append --branch idea "Try it another way."',
    '  anabranch session merge idea --summarize',
    '  anabranch graph',
    ...(process.env.npm_lifecycle_event === 'demo' ? ['', INSTALL_HINT] : []),
  ];
}

async function play(run: Invocation, key: string, narrate: (line: string) => void): Promise<void> {
  const session = run.as('lead').session(key);
  await session.put({ title: 'Demo: a flaky checkout test', labels: ['demo'] });
  const main = await session.open();

  await main.append(STORY.reproduce);
  const { entry } = await main.checkpoint('reproduced');
  narrate(`An agent reproduces a flaky test, and saves the checkpoint "reproduced" at ${entry}.`);

  const explorations = [
    { name: 'try-timeout', messages: STORY.tryTimeout, result: 'raises the timeout: a dead end' },
    { name: 'try-race', messages: STORY.tryRace, result: 'finds a missing await' },
  ];
  for (const [at, { name, messages, result }] of explorations.entries()) {
    const explorer = run.as(`explorer-${at + 1}`).session(key);
    await explorer.fork(name, { from: 'reproduced' });
    await (await explorer.open(name)).append(messages);
    narrate(`An explorer forks "${name}" from it, and ${result}.`);
  }

  await main.append(STORY.wrongTurn);
  const { before } = await main.restore('reproduced');
  narrate(
    `Meanwhile main skips the test, thinks better of it, and is restored. ${before} is kept.`,
  );

  const job = await main.merge(explorations.map(({ name }) => name));
  narrate(
    `Both branches are merged into main: ${counted(job.covers.length, 'message')} become one summary (${plain(job.summarizer ?? '')}).`,
  );
}

export function addDemoCommand(program: Command): void {
  program
    .command('demo')
    .description('play a short debugging story through the engine')
    .action((_: object, command: Command) =>
      invoke(command, async (run) => {
        // Use a new session each time, so that the demo never writes into real work.
        const key = `demo-${randomBytes(3).toString('hex')}`;
        const print = run.settings.json ? (): void => undefined : printLines;
        let step = 0;
        print([colors.bold(`Session ${key}`)]);
        await play(run, key, (line) => print([`  ${++step}. ${line}`]));

        const session = run.client.session(key);
        const [graph, context] = [await graphToDraw(session, false), await session.context()];
        if (run.settings.json) {
          printLines([
            objectOf([
              ['session', JSON.stringify(key)],
              ['graph', answerText(graph)],
              ['context', answerText(context)],
            ]),
          ]);
        }
        print([
          '',
          colors.bold('The graph'),
          ...renderGraph(graph),
          '',
          ...renderContext(context),
          '',
          ...nextSteps(key, program.opts()),
        ]);
      }),
    );
}
