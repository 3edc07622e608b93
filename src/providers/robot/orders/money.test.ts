import { describe, expect, test } from "vitest";
import { openRobot } from "../../../../test/support/robot.ts";

const PASSWORD = "Ord3r-pw-Zk81xQ77";
const EX44 = { product_id: "EX44", location: "FSN1", addon: ["primary_ipv4"], password: PASSWORD };
const DB = { server_number: "db-1" };

const openRich = (options) => openRobot({ settings: { spendLimit: 100_000 }, ...options });

describe("an order", () => {
  test("is planned with its whole price, whatever the spend limit", async () => {
    const { write, apply, call, writes } = await openRich({ currency: "USD" });
    const plan = await write("order_server", EX44);
    expect(plan.data.price).toMatchObject({
      currency: "USD",
      monthly: { net: "45.70", gross: "54.383" },
      hourly: { net: "0.0732" },
      setup: { net: "39.00", gross: "46.41" },
    });
    expect(writes()).toEqual([]);
    const result = await apply(plan);
    expect(result).toMatchObject({ outcome: "ok", data: { ref: "metal/dedicated_server/2400003" } });
    expect(JSON.stringify([plan, result, await call("changes")])).not.toContain(PASSWORD);
  });

  test.each([
    ["order_market_server", { product_id: 2_810_002, addon: ["primary_ipv4"], password: PASSWORD }, "59.70"],
    ["order_addon", { ...DB, product_id: "subnet_ipv6_64" }, "0.00"],
    ["order_server", { product_id: "AX102", password: PASSWORD }, "109.00"],
  ])("by %s has its list price", async (name, args, net) => {
    const { write } = await openRich();
    expect(await write(name, args)).toMatchObject({
      outcome: "planned",
      data: { price: { monthly: { net } } },
    });
  });

  test.each([{ location: undefined }, { addon: ["windows"] }])("has no total with %o", async (more) => {
    const { write } = await openRich();
    const { price } = (await write("order_server", { ...EX44, ...more })).data;
    expect(price.unknown).toHaveLength(1);
    expect(price.monthly).toBeUndefined();
  });

  test("does not guess the currency", async () => {
    const { write, sim } = await openRich();
    sim.inject({ kind: "reply", status: 404, path: "/order/currency" });
    const { data } = await write("order_server", EX44);
    expect(data.price.currency).toBeUndefined();
    expect(data.warnings.join()).toContain("currency");
  });

  test("goes stale when the price moves, or the same is ordered meanwhile", async () => {
    const { write, apply, sim } = await openRich();
    const cheap = await write("order_server", EX44);
    sim.state.products.standard[0].prices.FSN1.setup = 99;
    expect((await apply(cheap)).reason).toBe("stale");

    const [first, second] = [await write("order_server", EX44), await write("order_server", EX44)];
    await apply(first);
    expect((await apply(second)).reason).toBe("stale");
    expect((await write("order_server", EX44)).data.warnings[0]).toContain(sim.state.orders[0].id);
  });

  test("as a test needs no plan and is not billed", async () => {
    const { write, sim } = await openRobot();
    const result = await write("order_server", { ...EX44, test: true });
    expect(result.outcome).toBe("ok");
    expect(result.data.price).toBeUndefined();
    expect(sim.state.orders).toEqual([]);
  });

  test("that is lost is not mistaken for an earlier one", async () => {
    const { run, sim } = await openRobot();
    await run("order_server", EX44);
    sim.inject({ kind: "drop", mutating: true });
    expect((await run("order_server", EX44)).outcome).toBe("indeterminate");
  });

  test("is accepted until it is delivered, and fails if Hetzner cancels it", async () => {
    const { run, call, sim } = await openRobot();
    const { outcome, change } = await run("order_server", { ...EX44, comment: "same rack" }, { wait: 0 });
    expect(outcome).toBe("accepted");
    sim.state.orders[0].status = "cancelled";
    expect((await call("changes", { change })).outcome).toBe("failed");
  });

  test("says how to switch ordering on", async () => {
    const { write } = await openRobot({ ordering: false });
    expect((await write("order_server", EX44)).message).toContain("Robot panel");
  });
});

describe("a cancellation", () => {
  test("is planned, and so are its withdrawal and the undo of either", async () => {
    const { write, apply, call } = await openRich();
    const plan = await write("cancel_server", { ...DB, cancellation_date: "2099-01-31" });
    expect(plan.confirm).toBe("cancel server db-1 (2400001) on 2099-01-31");
    const { change } = await apply(plan);
    expect((await call("undo", { change })).outcome).toBe("planned");

    const withdrawal = await write("withdraw_server_cancellation", DB);
    expect(withdrawal.data).toMatchObject({
      effect: "destructive",
      price: { unknown: [expect.any(String)] },
    });
    expect((await call("undo", { change: (await apply(withdrawal)).change })).outcome).toBe("planned");
  });

  test("for now is final, and confirmed if the server is gone at once", async () => {
    const { write, apply, sim } = await openRobot();
    const plan = await write("cancel_server", { ...DB, cancellation_date: "now" });
    expect(plan.undoable).toBe(false);
    sim.inject({ kind: "drop", apply: true, mutating: true }).hit.then(() => sim.state.servers.shift());
    expect(await apply(plan)).toMatchObject({ outcome: "ok", message: expect.stringContaining("no longer") });
  });

  test("asks about a reservation instead of choosing", async () => {
    const { write, sim } = await openRobot();
    sim.server("db-1").reservation_possible = true;
    const result = await write("cancel_server", { ...DB, cancellation_date: "now" });
    expect(result).toMatchObject({
      outcome: "refused",
      message: expect.stringContaining("reserve_location"),
    });
  });

  test("is read back in the other spelling too", async () => {
    const { run } = await openRobot({ cancellationDateKey: "cancellation_date" });
    expect((await run("cancel_ip", { ip: "198.51.100.21", cancellation_date: "2099-01-31" })).outcome).toBe(
      "ok",
    );
  });
});
