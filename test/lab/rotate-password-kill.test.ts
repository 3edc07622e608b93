import { expect, test } from "vitest";
import { expectSameEndAfterEachKill } from "../support/kill.ts";
import { openKillableRotations } from "../support/rotation.ts";
import { resetLab } from "./reset.ts";

test("MariaDB's rotation, killed at each write, ends as an undisturbed one does", {
  timeout: 600_000,
}, async () => {
  const kills = await expectSameEndAfterEachKill(async () => {
    await resetLab();
    const planRotation = await openKillableRotations("mariadb");
    return planRotation();
  });
  expect(kills).toBe(8);
});
