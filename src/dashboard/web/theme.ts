const ITEM = "stackhand.theme";

/** Follows the system's theme until the user chooses one. */
export function applyTheme(): void {
  document.documentElement.style.colorScheme = localStorage.getItem(ITEM) ?? "";
}

/** Choosing the system's own theme goes back to following it. */
export function toggleTheme(): void {
  const opposite = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
  if (localStorage.getItem(ITEM) === opposite) localStorage.removeItem(ITEM);
  else localStorage.setItem(ITEM, opposite);
  applyTheme();
}
