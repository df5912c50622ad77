import { defaultClientConditions, defineConfig } from 'vite';

export default defineConfig({
  // Relative URLs let a proxy serve the console under any path.
  base: './',
  logLevel: 'warn',
  // Use the Markdown parser's worker build. Its browser build uses innerHTML, which our Content-Security-Policy forbids.
  resolve: { conditions: ['worker', ...defaultClientConditions] },
  build: {
    outDir: '../../dist/apps/console',
    emptyOutDir: true,
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 700,
    license: { fileName: 'assets/licenses.txt' },
    // Do not warn about the "use client" directives in libraries, which mean nothing in this bundle.
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
});
