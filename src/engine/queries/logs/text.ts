const MAX_LINE_LENGTH = 1000;

/** Matches plain text, not a regular expression, so that the time is linear in the log's length. */
export function matcher(match: string): (line: string) => boolean {
  const needles = match.toLowerCase().split("|").filter(Boolean);
  return (line) => {
    const lower = line.toLowerCase();
    return needles.some((needle) => lower.includes(needle));
  };
}

export function shorten(line: string, length = MAX_LINE_LENGTH): string {
  const rest = line.length - length;
  return rest <= 0 ? line : `${line.slice(0, length).toWellFormed()}... (${rest} more characters)`;
}
