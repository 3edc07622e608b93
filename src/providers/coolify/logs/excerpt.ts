const LINES_BEFORE = 3;
const LINES_AFTER = 8;
const TAIL_LINES = 3;
const MAX_LINE_LENGTH = 240;

/** Patterns for the line that names the cause, the most reliable first. */
const CAUSE_PATTERNS = [
  /\b(error|fatal|panic)(:| TS\d|\[)|\bnpm error\b|\bERR[!_]|\w(Error|Exception):|\bTraceback\b|no space left|out of memory/i,
  /(?<![\w/-])(error|failed|unhealthy|killed|denied|not found|cannot)(?![\w/-])/i,
];

/** Lines that a successful build also prints, and lines that only repeat that the build failed. */
const NO_CAUSE =
  /\bwarn(ing)?\b|no such (container|object)|deployment failed|oops something|command execution failed|did not complete successfully/i;

/** The separator lines and the PHP stack trace that Coolify prints around the cause. */
const FRAMING =
  /^\s*([=-]{20,}$|(Error type|Error code|Caused by|Stack trace \(first \d+ lines\)):( App\\|( \d+)?$| \w*Exception$)|(Location:|at|#\d+) \/var\/www\/html\/(app|vendor)\/.*\.php[(:]\d|#\d+ \[internal function\])/;

/** The few lines of a failed build's log that explain it. The log must be redacted already. */
export function extractErrorLines(log: string): string {
  const lines = log
    .split("\n")
    .filter((line) => line.trim() && !FRAMING.test(line))
    .map((line) => (line.length > MAX_LINE_LENGTH ? `${line.slice(0, MAX_LINE_LENGTH)}…` : line));
  const cause = CAUSE_PATTERNS.map((pattern) =>
    lines.findIndex((line) => pattern.test(line) && !NO_CAUSE.test(line)),
  ).find((index) => index >= 0);
  if (cause === undefined) return lines.slice(-(LINES_BEFORE + LINES_AFTER + TAIL_LINES)).join("\n");

  // Everything after Coolify's "Deployment failed" line is clean-up.
  const lastLine = lines.findIndex((line, index) => index > cause && /^deployment failed/i.test(line));
  if (lastLine >= 0) lines.length = lastLine + 1;
  const end = cause + 1 + LINES_AFTER;
  const rest = lines.slice(end);
  const tail = rest.length > TAIL_LINES ? ["…", ...rest.slice(-TAIL_LINES)] : rest;
  return [...lines.slice(Math.max(0, cause - LINES_BEFORE), end), ...tail].join("\n");
}
