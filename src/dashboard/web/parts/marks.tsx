import { parseRef } from "../../../core/ref.ts";
import { fromNow } from "../format.ts";
import { hrefOf } from "../route.ts";

/** The first match wins. */
const TONES: [RegExp, string][] = [
  [/unhealthy|fail|error|broken|^cause|^refused|^destructive|unreachable|^off$|exited|dead$|^invalid/, "bad"],
  [
    /stale|restarting|paused|^(warning|unverified|indeterminate|consequence|full|stopped|degraded|expiring|maintenance)/,
    "warn",
  ],
  [/^(planned|accepted|write)$/, "info"],
  [/^(ok|running|healthy|answering|online|active|enabled|ready|reachable|finished|valid)/, "good"],
];

/** A state as a coloured word, so that its meaning never depends on colour alone. */
export function Badge({ children: word }: { children: string }) {
  const [, tone = ""] = TONES.find(([pattern]) => pattern.test(word)) ?? [];
  return <span class={`badge ${tone}`}>{word}</span>;
}

export function Time({ at }: { at: number | string }) {
  const date = new Date(at);
  return (
    <time dateTime={date.toISOString()} title={date.toLocaleString()}>
      {fromNow(date.getTime())}
    </time>
  );
}

/** Text, which is a link if it is a ref or a change. No link ever leaves the dashboard. */
export function Linked({ text, name }: { text: string; name?: string }) {
  const isChange = /^chg_[0-9a-f]+$/.test(text);
  if (!isChange && (!parseRef(text) || /\s/.test(text))) return <>{name ?? text}</>;
  return (
    <a class={name ? undefined : "mono"} href={hrefOf(isChange ? "change" : "resource", text)}>
      {name ?? text}
    </a>
  );
}
