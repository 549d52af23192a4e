// Choices that belong to the browser and not to the account.

type Name = "language" | "theme" | "agent";

// A browser that blocks site data throws on any use of storage.
export function preference(name: Name): string {
  try {
    return localStorage.getItem(`werk.${name}`) ?? "";
  } catch {
    return "";
  }
}

export function setPreference(name: Name, value: string): void {
  try {
    localStorage.setItem(`werk.${name}`, value);
  } catch {
    // The choice then lasts until the page is closed.
  }
}

export function applyTheme(theme = preference("theme")): void {
  document.documentElement.dataset.theme = theme;
}
