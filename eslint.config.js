import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import reactHooks from 'eslint-plugin-react-hooks';
import globals from 'globals';
import tseslint from 'typescript-eslint';

/** The direction of imports: each folder, and the only parts of the project that it may use. */
const mayImport = {
  'libs/json': [],
  'libs/domain': [],
  'libs/contract': [],
  'libs/access': ['domain'],
  'libs/sqlite': [],
  'libs/event-log': ['sqlite'],
  'libs/formats': ['domain', 'json'],
  'libs/summarizer': ['formats'],
  'libs/session-store': ['domain', 'event-log', 'json'],
  'libs/projections': ['access', 'domain', 'session-store', 'sqlite'],
  'libs/client': ['contract', 'json'],
  'libs/integrations': ['client'],
  'libs/mcp': ['client', 'formats'],
  'libs/terminal': ['client', 'formats', 'json'],
  'libs/hosts': ['client', 'domain', 'formats', 'json', 'sqlite', 'terminal'],
  'apps/server': [
    'access',
    'contract',
    'client',
    'domain',
    'event-log',
    'formats',
    'json',
    'mcp',
    'session-store',
    'summarizer',
    'projections',
  ],
  'apps/console': ['client', 'domain'],
  'apps/cli': [
    'access',
    'client',
    'domain',
    'formats',
    'hosts',
    'json',
    'mcp',
    'session-store',
    'sqlite',
    'terminal',
  ],
};

const outsideRules = {
  'apps/console': [
    { regex: '^#domain$', allowTypeImports: true, message: 'Only the types of events.' },
  ],
  'libs/domain': [
    { regex: '^(?![.#]|immutable$)', message: 'The domain is pure: no Nest, no I/O.' },
  ],
  'libs/client': [
    { regex: '^[^.#]', message: 'The client loads no dependency.' },
    {
      regex: '^#contract$',
      allowTypeImports: true,
      message: 'The client takes only types from here.',
    },
  ],
};

const importDirection = Object.entries(mayImport).map(([folder, allowed]) => ({
  files: [`${folder}/**/*.{ts,tsx}`],
  ignores: ['**/*.spec.ts'],
  rules: {
    '@typescript-eslint/no-restricted-imports': [
      'error',
      {
        patterns: [
          {
            regex: `^#(?!(${allowed.join('|')})$)`,
            message: `${folder} may import: ${allowed.join(', ') || 'nothing of the project'}.`,
          },
          { regex: '^\\.\\./.*/src/', message: 'Reach another library through its #name.' },
          ...(folder.startsWith('libs/')
            ? [{ regex: '^@nestjs/', message: 'Nest stays in apps/server.' }]
            : []),
          ...(outsideRules[folder] ?? []),
        ],
      },
    ],
  },
}));

export default defineConfig(
  { ignores: ['dist', 'coverage', 'test/hosts/tools'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ['**/*.{ts,tsx}'], extends: [tseslint.configs.recommended] },
  {
    files: ['{apps,libs}/**/*.{ts,tsx}'],
    ignores: ['**/*.spec.ts'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-module-boundary-types': 'error',
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/no-extraneous-class': ['error', { allowWithDecorator: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      // Nest declares its option bags as classes.
      '@typescript-eslint/no-unsafe-class-instance-assignment': 'off',
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
    },
  },
  importDirection,
  {
    files: ['apps/console/src/**'],
    plugins: { 'react-hooks': reactHooks },
    rules: { 'react-hooks/rules-of-hooks': 'error', 'react-hooks/exhaustive-deps': 'error' },
  },
  { files: ['test/console/**', 'bench/console.js'], languageOptions: { globals: globals.browser } },
  {
    files: ['libs/domain/**/*.ts'],
    ignores: ['**/*.spec.ts'],
    rules: {
      'no-restricted-globals': ['error', 'process', 'crypto', 'fetch', 'performance', 'setTimeout'],
      'no-restricted-syntax': [
        'error',
        {
          selector: [
            "NewExpression[callee.name='Date'][arguments.length=0]",
            "MemberExpression[object.name='Date'][property.name='now']",
            "MemberExpression[object.name='Math'][property.name='random']",
          ].join(','),
          message: 'The domain has no clock and no randomness: pass the value in.',
        },
      ],
    },
  },
);
