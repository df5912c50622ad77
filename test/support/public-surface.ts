// What programs can rely on, as one line for each thing.

import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import ts from 'typescript';
import { inCheckout } from './folders.js';

/** Of an answer, what it always has is a promise. Of a request, what it may leave out is one. */
function* factsOfSchema(at, schema, { isAnswer, named }) {
  const inner = (path, one, nullable) =>
    factsOfSchema(path, nullable ? { ...one, nullable } : one, { isAnswer, named });
  if (schema.$ref) return yield* inner(at, named[schema.$ref.split('/').at(-1)], schema.nullable);
  for (const one of schema.allOf ?? []) yield* inner(at, one, schema.nullable);
  if (schema.type) yield `${at}: ${schema.type}`;
  if (isAnswer && schema.type && !schema.nullable) yield `${at} is never null`;
  for (const value of schema.enum ?? []) yield `${at} can be ${value}`;
  for (const one of schema.anyOf ?? schema.oneOf ?? []) yield* inner(at, one);
  if (schema.items) yield* inner(`${at}[]`, schema.items);
  for (const [name, field] of Object.entries(schema.properties ?? {})) {
    const isRequired = schema.required?.includes(name) ?? false;
    yield `${at}.${name}`;
    if (isRequired === isAnswer) yield `${at}.${name} is ${isAnswer ? 'always there' : 'optional'}`;
    yield* inner(`${at}.${name}`, field);
  }
}

export function* factsOfApi({ paths, components: { schemas: named } }) {
  for (const [path, operations] of Object.entries(paths)) {
    for (const [method, { parameters, requestBody, responses }] of Object.entries(operations)) {
      const route = `${method.toUpperCase()} ${path}`;
      const query = {
        properties: Object.fromEntries(parameters.map(({ name, schema }) => [name, schema])),
        required: parameters.filter(({ required }) => required).map(({ name }) => name),
      };
      const schemasIn = (part) => Object.values(part?.content ?? {}).map(({ schema }) => schema);
      yield route;
      for (const [part, schema] of [
        ['parameters', query],
        ...schemasIn(requestBody).map((body) => ['body', body]),
      ]) {
        yield* factsOfSchema(`${route} ${part}`, schema, { isAnswer: false, named });
        yield `${route} ${part} needs only [${(named[schema.$ref?.split('/').at(-1)] ?? schema).required ?? ''}]`;
      }
      for (const schema of schemasIn(responses[200]))
        yield* factsOfSchema(`${route} answer`, named[schema.$ref?.split('/').at(-1)] ?? schema, {
          isAnswer: true,
          named,
        });
    }
  }
}

function* exportedNames() {
  const { exports } = JSON.parse(readFileSync(inCheckout('package.json'), 'utf8'));
  const entries = Object.entries(exports).filter(([, file]) => file.endsWith('.js'));
  const declarationsOf = (file) => inCheckout(file.replace(/\.js$/, '.d.ts'));
  const options = { module: ts.ModuleKind.NodeNext, target: ts.ScriptTarget.ES2023, strict: true };
  const program = ts.createProgram(
    entries.map(([, file]) => declarationsOf(file)),
    options,
  );
  const checker = program.getTypeChecker();
  const isOursAndPublic = ({ name, declarations: [first] = [] }) =>
    first &&
    !name.startsWith('#') &&
    !first.getSourceFile().fileName.includes('/node_modules/') &&
    !(ts.getCombinedModifierFlags(first) & ts.ModifierFlags.NonPublicAccessibilityModifier);
  for (const [subpath, file] of entries) {
    const module = checker.getSymbolAtLocation(program.getSourceFile(declarationsOf(file)));
    for (const exported of checker.getExportsOfModule(module)) {
      const name = `anabranch${subpath.slice(1)} ${exported.name}`;
      const type = checker.getDeclaredTypeOfSymbol(checker.getAliasedSymbol(exported));
      yield name;
      // The fields of answers are in the OpenAPI document.
      if (type.isClassOrInterface())
        for (const member of type.getProperties().filter(isOursAndPublic))
          yield `${name}.${member.name}`;
    }
  }
}

const LIST_COMMANDS = `
  import { program } from './dist/apps/cli/src/program.js';
  (function list(command, name) {
    console.log(name);
    // Every command takes the engine's settings, and only "serve" shows them.
    for (const { short, long, envVar } of command.options.filter(({ hidden }) => !hidden))
      for (const way of [short, long, envVar]) if (way) console.log(name, way);
    for (const inner of command.commands)
      for (const word of [inner.name(), ...inner.aliases()]) list(inner, name + ' ' + word);
  })(program, 'anabranch');`;

/** The package's exports, the command's words, flags and variables, and the MCP tools with their inputs. */
export function publicNames(tools) {
  const options = { cwd: inCheckout('.'), env: {}, encoding: 'utf8' };
  const commands = execFileSync(
    process.execPath,
    ['--input-type=module', '-e', LIST_COMMANDS],
    options,
  );
  const inputs = tools.flatMap(({ name, inputSchema }) => [
    name,
    ...Object.keys(inputSchema.properties).map((input) => `${name}.${input}`),
  ]);
  return [
    ...exportedNames(),
    ...commands.trim().split('\n'),
    ...inputs.map((name) => `mcp ${name}`),
  ].sort();
}
