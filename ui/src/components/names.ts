/** Spells what is typed as a file's name can have it, and returns that. The caret stays where it is. */
export function spellAsName(input: HTMLInputElement, { small = false } = {}): string {
  const { value, selectionStart, selectionEnd } = input;
  const name = (small ? value.toLowerCase().replaceAll("-", "_") : value).replaceAll(" ", "_");
  if (name !== value) {
    input.value = name;
    input.setSelectionRange(selectionStart, selectionEnd);
  }
  return name;
}
