import type { Command } from 'commander';
import { printLines, settingsOf } from '../invocation.js';
import { setting, withSummarizerOptions } from '../options.js';
import { plain } from '../render/text.js';

export function addServeCommand(program: Command): void {
  const serve = program
    .command('serve')
    .description('serve the HTTP API on loopback')
    .addOption(setting('--port <n>', '7433 if absent; 0 takes a free one'))
    .addOption(setting('--host <address>', 'a loopback address; 127.0.0.1 if absent'));

  withSummarizerOptions(serve).action(async () => {
    const settings = settingsOf(serve);
    const { startServer } = await import('#server');
    const server = await startServer(settings);
    const stop = (): void => void server.close();
    process.once('SIGINT', stop).once('SIGTERM', stop);

    const { url, data, model = null } = server;
    printLines(
      settings.json
        ? [JSON.stringify({ url, data, model })]
        : [
            `Anabranch is listening on ${url}`,
            `  API reference  ${url}/docs`,
            `  Data           ${plain(data)}`,
            `  Summaries      ${plain(model ?? 'extractive (no model is configured)')}`,
          ],
    );
  });
}
