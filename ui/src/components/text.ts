/** Spells out the invisible marks that reorder text, so that an address or an amount reads as it will be sent. */
export const unmasked = (text: string) =>
  text.replace(/[\u202a-\u202e\u2066-\u2069]/g, (mark) => `[U+${mark.charCodeAt(0).toString(16).toUpperCase()}]`);
