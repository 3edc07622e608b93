import { expect, test } from "vitest";
import { splitTimestamps } from "../../../provider-kit/log-lines.ts";
import { formatLines, groupEntries, toEntries, withTimes } from "./entries.ts";

const entriesOf = (...lines) => toEntries(withTimes(splitTimestamps(lines.join("\n"))));
const NOON = Date.parse("2026-08-22T12:00:00Z");

test.each([
  "2026-08-22T12:00:00.000000000Z started",
  "2026-08-22T14:00:00+02:00 started\r",
  "2026-08-22 12:00:00.000 UTC [1] LOG:  started",
  "2026-08-22 07:00:00,000 -0500 INFO started",
  "2026-08-22 14:00:00.000 +02 [1] LOG:  started",
  "[2026-08-22T12:00:00Z] started",
  "web-1  | 2026-08-22T12:00:00Z started",
  'time="2026-08-22T12:00:00Z" msg=started',
  '{"time":"2026-08-22T12:00:00.000Z","msg":"started"}',
  "\u001b[90m2026-08-22T12:00:00Z\u001b[0m started",
])("%j has a time", (line) => {
  expect(entriesOf(line)).toMatchObject([{ time: NOON }]);
});

test.each([
  ["a time without a zone", ["2026-08-22 12:00:00 started"]],
  ["a date in the text", ["the certificate expires 2026-08-22T12:00:00Z"]],
  ["a date that does not exist", ["2026-13-45T12:00:00Z started"]],
  ["one dated banner", ["2026-08-22T12:00:00Z version 2", "GET /", "GET /cart"]],
])("%s gives no line a time", (_, lines) => {
  expect(entriesOf(...lines).map(({ time }) => time)).toEqual(lines.map(() => undefined));
});

test("a stack trace stays with its first line, and takes its time", () => {
  const java = ["2026-08-22T12:00:00Z failed", "\tat A.run(A.java:1)", "Caused by: B", "\t... 3 more"];
  const python = ["Traceback (most recent call last):", '  File "a.py", line 1', "KeyError: 'id'"];
  const stamped = [...python, "next"].map((line) => `2026-08-22T12:00:01Z ${line}`);
  expect(entriesOf(...java, ...stamped, "2026-08-22T12:00:09Z   indented, but later")).toEqual([
    { time: NOON, lines: ["failed", ...java.slice(1)] },
    { time: NOON + 1000, lines: python },
    { time: NOON + 1000, lines: ["next"] },
    { time: NOON + 9000, lines: ["  indented, but later"] },
  ]);
});

test("a long trace keeps its start, its end and what matches", () => {
  const frames = Array.from({ length: 40 }, (_, index) => ` at frame${index}`);
  const shown = formatLines(["failed", ...frames], (line) => line.endsWith("frame20")).split("\n");
  expect(shown).toEqual([
    "failed",
    ...frames.slice(0, 6),
    frames[20],
    "... (31 more lines)",
    ...frames.slice(-2),
  ]);
});

test.each([
  ["job 17 took 3.5ms", "job 2041 took 120ms", 1],
  ["order 0b9f6c1e-aaaa-4bbb-8ccc-1d2e3f4a5b6c paid", "order 7c1d2e3f-1234-4abc-9def-abcdefabcdef paid", 1],
  ["request x7k2mq9p from 10.0.0.7", "request b3n8zz1w from 192.168.1.20", 1],
  ["Mon, 31 Aug 2026 23:59:59 tick", "Tue,  1 Sep 2026 00:00:04 tick", 1],
  ["GET /cart 200 18ms", "GET /cart 500 18ms", 2],
  ['"GET /cart HTTP/1.1" 200 512', '"GET /cart HTTP/1.1" 502 512', 2],
  ['{"level":30,"status":200}', '{"level":50,"status":200}', 2],
  ["exited with code 0", "exited with code 137", 2],
  ["cache hit", "cache miss", 2],
])("%j and %j make %i", (one, other, count) => {
  expect(groupEntries(entriesOf(one, other))).toHaveLength(count);
});
