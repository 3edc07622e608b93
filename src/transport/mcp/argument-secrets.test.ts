import { expect, test } from "vitest";
import { secretsInArguments } from "./argument-secrets.ts";

const SLOT = `\${KEY}`;

test.each([
  [
    ["--token", "abc123", "--api-key=def456", "--port", "80"],
    ["abc123", "def456"],
  ],
  [[`db://me:p.w+1@127.0.0.1/${SLOT}?token=abc123`], ["p.w+1", "abc123"]],
  [["--header", "Authorization: Bearer abc123"], ["abc123"]],
  [["--token", SLOT, `--api-key=${SLOT}`, `db://me:${SLOT}@127.0.0.1`, `Authorization: Bearer ${SLOT}`], []],
  [["/srv/share", "***", ""], []],
])("%j holds %j", (args, secrets) => expect(secretsInArguments(args)).toEqual(secrets));
