import { expect, test, vi } from "vitest";
import { findCreated } from "./lost-create.ts";

const afterLostReply = (listed) =>
  findCreated({ noun: "server", repliedId: undefined, earlierIds: [1], listMatching: async () => listed });

test("the id in a reply needs no request", async () => {
  const listMatching = vi.fn();
  expect(await findCreated({ noun: "server", repliedId: 7, earlierIds: [], listMatching })).toEqual({
    id: 7,
  });
  expect(listMatching).not.toHaveBeenCalled();
});

test("after a lost reply, the one new match is the created resource", async () => {
  expect(await afterLostReply([1, 2])).toEqual({ id: 2 });
});

test("a match that existed before is not", async () => {
  expect((await afterLostReply([1])).check.status).toBe("untouched");
});

test("of two new matches neither is claimed, and neither may be deleted by an undo", async () => {
  const { id, check } = await afterLostReply([1, 2, 3]);
  expect([id, check.status]).toEqual([undefined, "unavailable"]);
  expect(check.message).toContain("2, 3");
  expect(check.irreversible).toContain("somebody else's server");
});
