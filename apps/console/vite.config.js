import { defaultClientConditions, defineConfig } from 'vite';

export default defineConfig({
  // So that a proxy can serve it under a path.
  base: './',
  logLevel: 'warn',
  // The Markdown parser's build for pages decodes entities through innerHTML, which the policy forbids.
  resolve: { conditions: ['worker', ...defaultClientConditions] },
  build: {
    outDir: '../../dist/apps/console',
    emptyOutDir: true,
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 700,
    license: { fileName: 'assets/licenses.txt' },
    // Libraries mark their files for React's server components, which a bundle has no use for.
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
});
