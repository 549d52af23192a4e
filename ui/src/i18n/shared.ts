/** The parameters of a reason, by name. */
export type Params = Partial<Record<string, string>>;

/** Texts for names that the server sends. A name that is missing falls back to the server's words. */
export type ByName<T = string> = Partial<Record<string, T>>;

/** Words a count with its noun in English. */
export const manyEn = (n: number, one: string, other = one + "s") =>
  `${n.toLocaleString("en")} ${n === 1 ? one : other}`;

/** Words a count with its noun in German. */
export const manyDe = (n: number, one: string, other: string) => `${n.toLocaleString("de")} ${n === 1 ? one : other}`;
