import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { de } from "./de";
import { en } from "./en";

const read = (folder: string, wanted: RegExp, recursive = true) =>
  readdirSync(folder, { recursive, encoding: "utf8" })
    .filter((name) => wanted.test(name) && !/i18n\/(de|en)\.ts|[._]test\./.test(name))
    .map((name) => readFileSync(`${folder}/${name}`, "utf8"))
    .join("\n");

test("each text of the catalogue is used", () => {
  const source = read("src", /\.tsx?$/);
  const unused = (path: string, value: unknown): string[] => {
    const uses = [...source.matchAll(new RegExp(`\\b${path}\\b(\\.?)`, "g"))];
    if (uses.length === 0) return [path];
    // A group that is used as a whole, such as by a name from the server, counts with all its texts.
    if (typeof value !== "object" || uses.some(([, dot]) => !dot)) return [];
    return Object.entries(value!).flatMap(([key, inner]) => unused(`${path}.${key}`, inner));
  };
  expect(Object.entries(en).flatMap(([key, value]) => unused(`t.${key}`, value))).toEqual([]);
});

const goSource = [
  read("..", /\.go$/, false),
  ...["app", "internal", "personal", "tools"].map((folder) => read(`../${folder}`, /\.go$/)),
].join();

test("each reason of the catalogue is one that werk gives", () => {
  expect(Object.keys(en.reasons).filter((code) => !goSource.includes(`"${code}"`))).toEqual([]);
});

test("each reason that werk gives has words in both languages", () => {
  const given = goSource.matchAll(
    /\b(?:reason\.New|refuseAs)\("(\w+)"|\breason\.(?:With|Default)\(.*?[\w)], "(\w+)"[,)]/g,
  );
  const notFailures = ["taken_over"];
  const codes = [...given].map((match) => (match[1] ?? match[2])!).filter((code) => !notFailures.includes(code));
  expect(codes).toContain("mail_unreachable");
  expect(codes.filter((code) => !en.reasons[code] || !de.reasons[code])).toEqual([]);
});
