// Names for the generated types of the API. "npm run api-types" writes openapi.d.ts again.
import type { components, paths } from "./openapi";

export type Schemas = components["schemas"];

/** What a GET of this route answers. */
export type Got<Path extends keyof paths> = paths[Path] extends {
  get: { responses: { 200: { content: { "application/json": infer Body } } } };
}
  ? Body
  : never;

/** One row of what a GET of this route lists. */
export type Row<Path extends keyof paths> = Item<Got<Path>>;

export type Item<List> = NonNullable<List> extends (infer Element)[] ? Element : never;

/** A generated type with some of its fields said more exactly, such as a string that has only a few values. */
export type Refined<Type, Fields extends { [Name in keyof Fields]: Name extends keyof Type ? unknown : never }> = Omit<
  Type,
  keyof Fields
> &
  Fields;
