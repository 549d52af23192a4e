import { preference } from "../shell/preferences";
import { de } from "./de";
import { en } from "./en";

const asked = [preference("language"), ...(globalThis.navigator?.languages ?? [])];

/** The language is fixed while the page is open; choosing another reloads it. */
export const language = asked.find((tag) => /^(de|en)\b/.test(tag))?.startsWith("de") ? "de" : "en";

/** The language with the browser's region, for dates and numbers. */
export const locale =
  asked.slice(1).find((tag) => /^[a-z]{2}-[A-Z]{2}$/.test(tag) && tag.startsWith(language)) ?? language;

export const t = language === "de" ? de : en;
