import { isTable, type JsonObject } from "../../core/result.ts";

const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
] as const;

const ACRONYM = /\b(api|cpu|dns|gb|http|ip|mb|oom|os|ssh|tls|ttl|url)\b/g;

const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto" });

export function fromNow(time: number): string {
  const distance = time - Date.now();
  const [unit, ms] = UNITS.find(([, length]) => Math.abs(distance) >= length) ?? [];
  return unit && ms ? relative.format(Math.round(distance / ms), unit) : "just now";
}

/** Formats an exact decimal. Raise `maxDigits` for hourly prices, which can be less than a cent. */
export function money(amount: unknown, currency: unknown, maxDigits = 2): string {
  const digits = { minimumFractionDigits: 2, maximumFractionDigits: maxDigits };
  const isCode = typeof currency === "string" && /^[A-Z]{3}$/.test(currency);
  return Number(amount).toLocaleString("en", isCode ? { ...digits, style: "currency", currency } : digits);
}

/** `needed_by` and `deleteAllData` as words. */
export function label(key: string): string {
  const words = key.replace(/([a-z])([A-Z])/g, "$1 $2").replaceAll("_", " ");
  return sentence(
    words
      .toLowerCase()
      .replace(ACRONYM, (word) => word.toUpperCase())
      .replace(/\bmib$/, "(MiB)")
      .replace("rrset", "record set"),
  );
}

/** Capitalises a sentence and replaces bidi controls, so that a resource's name cannot reorder its text. */
export function sentence(text: string): string {
  const plain = text.replace(/\p{Bidi_Control}/gu, "\uFFFD");
  return plain.charAt(0).toUpperCase() + plain.slice(1);
}

export function recordsOf(table: unknown): JsonObject[] {
  if (!isTable(table)) return [];
  return table.rows.map((row) => Object.fromEntries(table.columns.map((name, index) => [name, row[index]])));
}

export function textsOf(list: unknown): string[] {
  return Array.isArray(list) ? list.map(String) : [];
}
