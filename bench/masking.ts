import { maskPatterns } from "../src/redact/patterns.ts";
import lines from "./masking.json" with { type: "json" };
import { report } from "./report.ts";

/** A secret counts as shown if this many characters in a row are left of it. */
const TELLING_LENGTH = 6;

const whole = (text) => text.replaceAll("¦", "");

function isMasked(line) {
  const [text, secret] = [whole(line.text), whole(line.secret)];
  const length = Math.min(TELLING_LENGTH, secret.length);
  const pieces = Array.from({ length: secret.length - length + 1 }, (_, at) => secret.slice(at, at + length));
  const [masked, around] = [maskPatterns(text), text.replaceAll(secret, "\0")];
  return pieces.every((piece) => !masked.includes(piece) || around.includes(piece));
}

/** By their form alone: the redactor knows none of these values. */
export function measure() {
  const { secrets, ordinary } = lines;
  const touched = ordinary.filter(({ text }) => maskPatterns(whole(text)) !== whole(text));
  const percent = (some, all) => (100 * some.length) / all.length;
  report(`of ${secrets.length} secrets in logs, masked, %`, percent(secrets.filter(isMasked), secrets), {
    least: 95,
  });
  report(`of ${ordinary.length} ordinary lines, changed, %`, percent(touched, ordinary), { most: 2 });
}
