import { expect, test } from "vitest";
import { parseIndex } from "./sync.ts";

const BASE = "https://example.com/docs/llms.txt";

test.each([
  ["/guides/swarm", "https://example.com/docs/guides/swarm"],
  ["/", "https://example.com/docs/"],
  ["/docs", "https://example.com/docs"],
  ["/docs/swarm", "https://example.com/docs/swarm"],
  ["/docs-api", "https://example.com/docs/docs-api"],
  ["swarm", "https://example.com/docs/swarm"],
  ["//example.org/swarm", "https://example.org/swarm"],
])("the link %s leads to %s", (link, url) => {
  expect(parseIndex(`- [Swarm](${link})`, BASE)).toEqual([{ title: "Swarm", text: "", url }]);
});

test.each([
  "# Docs\r- [Big swarm](a): Many nodes\r",
  "-\u00a0[Big\u00a0swarm](a):\u00a0Many nodes",
  "\u001b[32m- [Big swarm](a): Many nodes\u001b[0m",
  "- [Big swarm](a): Many nodes\0",
  `${" ".repeat(16)}- [Big swarm](a): Many nodes`,
])("%j reads as plain text", (text) => {
  expect(parseIndex(text, BASE)).toMatchObject([{ title: "Big swarm", text: "Many nodes" }]);
});
