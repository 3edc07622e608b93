export const DAY_MS = 86_400_000;

export function isoDate(at: number): string {
  return new Date(at).toISOString().slice(0, 10);
}

export function zonelessTime(at: number): string {
  return new Date(at).toISOString().slice(0, 19).replace("T", " ");
}

export function isDate(text: string): boolean {
  const at = Date.parse(text);
  return !Number.isNaN(at) && isoDate(at) === text;
}
