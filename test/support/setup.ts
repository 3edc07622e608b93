import { afterEach, expect } from "vitest";
import { refusedAddresses } from "./loopback-guard.mjs";

afterEach(() => {
  expect(refusedAddresses.splice(0), "connections that would have left loopback").toEqual([]);
});
