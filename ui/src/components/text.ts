// The terminal follows the same rule, in internal/invisible. Both are tested against that package's cases.

const hidden = String.raw`[[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]--[\t\n\u0600-\u0605\u06dd\u070f\u0890\u0891\u08e2]]`;
const scripts = (names: string) => `[${names.replace(/\w+ ?/g, (name) => String.raw`\p{Script=${name.trim()}}`)}]`;
const joining = scripts(
  "Arabic Syriac Nko Devanagari Bengali Gurmukhi Gujarati Oriya Tamil Telugu Kannada Malayalam Sinhala Myanmar Khmer",
);

/** What ordinary writing needs: a line's end, emoji, and a joiner in a script that joins its letters. */
const needed = [
  String.raw`\r\n`,
  String.raw`\p{Extended_Pictographic}[\ufe0e\ufe0f]?\p{Emoji_Modifier}?(?:\u200d\p{Extended_Pictographic}\ufe0f?\p{Emoji_Modifier}?)+`,
  String.raw`\p{RGI_Emoji_Tag_Sequence}|\p{Emoji_Keycap_Sequence}|\p{Extended_Pictographic}[\ufe0e\ufe0f]`,
  String.raw`[${joining}--${hidden}][\u200c\u200d]`,
].join("|");

const anyHidden = new RegExp(hidden, "v");
const neededOrHidden = new RegExp(`${needed}|(${hidden})`, "gv");
const rightToLeft = new RegExp(String.raw`[${scripts("Hebrew Arabic Syriac Thaana Nko")}&&\p{Letter}]`, "v");
const loneDirectionMark = new RegExp(String.raw`^[\u200e\u200f\u061c](?!${hidden})`, "v");

function unmaskedLine(line: string): string {
  const mayHaveMarks = rightToLeft.test(line);
  return line.replace(neededOrHidden, (match, character: string | undefined, at: number) => {
    if (!character || (mayHaveMarks && loneDirectionMark.test(line.slice(at, at + 3)))) return match;
    return `[U+${character.codePointAt(0)!.toString(16).toUpperCase().padStart(4, "0")}]`;
  });
}

/** Spells out the characters that cannot be seen or that reorder others, so that a text reads as it will be sent. */
export function unmasked(text: string): string {
  return anyHidden.test(text) ? text.replace(/[^\n]+\n?/g, unmaskedLine) : text;
}
