import { Problem } from '#domain';

/** Throws if any of these options is set, because they do not apply to importing or exporting a bundle. */
export function refuseForBundle(fields: Readonly<Record<string, unknown>>): void {
  const given = Object.keys(fields).find((name) => fields[name] !== undefined);
  if (given === undefined) return;
  throw new Problem(
    'invalid_request',
    `A bundle is a whole session, so "${given}" does not apply. Leave it out.`,
  );
}
