import { expect, test } from "vitest";
import { deadlineAfter } from "./follow.ts";

test("the default wait outlasts a first deployment of 43 s, and ends before an MCP client's 60", () => {
  const seconds = (deadlineAfter() - Date.now()) / 1000;
  expect(seconds).toBeGreaterThan(43 + 5);
  expect(seconds).toBeLessThan(60);
});
