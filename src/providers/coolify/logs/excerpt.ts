const LINES_BEFORE = 3;
const LINES_AFTER = 8;
const TAIL_LINES = 3;
const MAX_LINE_LENGTH = 240;

/** From the surest sign of a cause to the weakest. */
const SIGNS = [
  /\b(error|fatal|panic)(:| TS\d|\[)|\bnpm error\b|\bERR[!_]|\w(Error|Exception):|\bTraceback\b|no space left|out of memory/i,
  /(?<![\w/-])(error|failed|unhealthy|killed|denied|not found|cannot)(?![\w/-])/i,
];

/** Lines that a good build prints too, and those that only repeat that it failed. */
const NO_CAUSE =
  /\bwarn(ing)?\b|no such (container|object)|deployment failed|oops something|command execution failed|did not complete successfully/i;

/** Coolify's own rules and PHP stack trace, which it prints around the cause. */
const FRAMING =
  /^\s*([=-]{20,}$|(Error type|Error code|Caused by|Stack trace \(first \d+ lines\)):( App\\|( \d+)?$| \w*Exception$)|(Location:|at|#\d+) \/var\/www\/html\/(app|vendor)\/.*\.php[(:]\d|#\d+ \[internal function\])/;

/** The few lines of a failed build's log that explain it. The log must be redacted already. */
export function explainingLines(log: string): string {
  const lines = log
    .split("\n")
    .filter((line) => line.trim() && !FRAMING.test(line))
    .map((line) => (line.length > MAX_LINE_LENGTH ? `${line.slice(0, MAX_LINE_LENGTH)}…` : line));
  const cause = SIGNS.map((sign) => lines.findIndex((line) => sign.test(line) && !NO_CAUSE.test(line))).find(
    (index) => index >= 0,
  );
  if (cause === undefined) return lines.slice(-(LINES_BEFORE + LINES_AFTER + TAIL_LINES)).join("\n");

  // What follows Coolify's own verdict is cleaning up.
  const verdict = lines.findIndex((line, index) => index > cause && /^deployment failed/i.test(line));
  if (verdict >= 0) lines.length = verdict + 1;
  const end = cause + 1 + LINES_AFTER;
  const rest = lines.slice(end);
  const tail = rest.length > TAIL_LINES ? ["…", ...rest.slice(-TAIL_LINES)] : rest;
  return [...lines.slice(Math.max(0, cause - LINES_BEFORE), end), ...tail].join("\n");
}
