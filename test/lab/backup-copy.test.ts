import { expect, test } from "vitest";
import { openBackups } from "../support/backups.ts";

test("a dump that is streamed through the engine restores, and its copy is removed", async () => {
  const { addDatabase, write, apply, holdings } = await openBackups();
  const db = await addDatabase("postgresql");
  await db.insert("orders", 5);
  const { file } = await db.backUp();
  const before = holdings();
  const container = db.uuid;

  const copy = await apply(await write("docker.copy_dump", { container, file, from: "box" }));
  expect(copy.outcome, copy.message).toBe("ok");
  const drill = await write("docker.test_dump", { container, file, engine: "postgresql", copied: true });
  expect(drill, drill.message).toMatchObject({ outcome: "ok", data: { contents: "1 table with 5 rows" } });
  for (const job of ["drill", "dump"]) await write("docker.remove_dump_job", { container, job });
  expect(holdings()).toEqual(before);

  const created = await apply(
    await write("stack.restore_database", { database: "db", backup: "now", into: "trial" }),
    { wait: 120 },
  );
  expect(created, JSON.stringify(created)).toMatchObject({
    outcome: "ok",
    data: { contents: "1 table with 5 rows" },
  });
});
