import { expect, test } from "vitest";
import lines from "./log-lines.json";
import { maskPatterns } from "./patterns.ts";

const whole = (text) => text.replaceAll("¦", "");

test.each(lines.secrets)("no six characters in a row are left of the secret in: $form", (line) => {
  const [text, secret] = [whole(line.text), whole(line.secret)];
  const around = text.replaceAll(secret, "\0");
  const pieces = Array.from({ length: Math.max(1, secret.length - 5) }, (_, at) => secret.slice(at, at + 6));
  const masked = maskPatterns(text);
  expect(pieces.filter((piece) => masked.includes(piece) && !around.includes(piece))).toEqual([]);
});

test.each(lines.ordinary)("an ordinary line stays as it is: $form", ({ text }) => {
  expect(maskPatterns(whole(text))).toBe(whole(text));
});
