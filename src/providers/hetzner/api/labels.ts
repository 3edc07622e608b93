import * as z from "zod";
import type { Labels } from "../../../provider-kit/label-selector.ts";

const WORD = "[A-Za-z0-9](?:[\\w.-]{0,61}[A-Za-z0-9])?";
const RULE = 'up to 63 letters, digits, "-", "_" and ".", with a letter or digit at each end';

export const labelsArgument = z.record(
  z
    .string()
    .refine((key) => new RegExp(`^(?:[a-z0-9.-]{1,253}/)?${WORD}$`).test(key), `A label's key is ${RULE}`),
  z
    .string()
    .refine((value) => new RegExp(`^(?:${WORD})?$`).test(value), `A label's value is empty or ${RULE}`),
);

export function labelOf(labels: Labels, key: string): string | undefined {
  return Object.hasOwn(labels, key) ? labels[key] : undefined;
}

export function labelDiff(before: Labels, after: Labels) {
  return Object.keys({ ...before, ...after })
    .map((key) => ({ key, before: labelOf(before, key), after: labelOf(after, key) }))
    .filter((change) => change.before !== change.after);
}
