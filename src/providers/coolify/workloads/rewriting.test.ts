import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { openScenario, PLACEMENT, SHOP, SITE_IMAGE } from "../../../../test/support/site.ts";

const image = `${SITE_IMAGE}:2.0`;

function fileWith(web, type = "nfs") {
  return stringify({ services: { web: { image, ...web } }, volumes: { share: { driver_opts: { type } } } });
}

const SOUND = fileWith({});
const WITH_SHARE = fileWith({ volumes: ["share:/data"] });

test.each([
  ["lost with the container", fileWith({ volumes: ["data:/b", "share:/a"] })],
  [
    "lost with the container",
    fileWith({ volumes: [{ type: "volume", source: "share", target: "/a" }] }, "cifs"),
  ],
  ["cannot start", fileWith({ volumes: ["share:/a", "data:/b"] })],
  ["mixes a list and a map", fileWith({ environment: ["A"], build: { args: { B: "b" } } })],
])("a service's file that Coolify would break is refused: %s", async (cause, docker_compose_raw) => {
  const { write, sim } = await openScenario();
  sim.addService({ name: "tool", docker_compose_raw: SOUND });
  const refusal = { outcome: "refused", message: expect.stringContaining(cause) };
  expect(await write("coolify.create_service", { ...PLACEMENT, docker_compose_raw })).toMatchObject(refusal);
  expect(await write("coolify.update_service", { uuid: "tool", docker_compose_raw })).toMatchObject(refusal);
});

describe("a compose application with a network volume", () => {
  const git_repository = "https://git.example.com/shop";

  async function deployedWithShare(fields) {
    const scenario = await openScenario();
    const files = scenario.sim.state.composeFiles;
    files[git_repository] = SOUND;
    await scenario.createFromGit({
      git_repository,
      build_pack: "dockercompose",
      domains: undefined,
      ports_exposes: undefined,
      ...fields,
    });
    files[git_repository] = WITH_SHARE;
    return { ...scenario, files, first: await scenario.call("deploy", SHOP) };
  }

  test("fails when a deployment brings it, and is refused from then on", async () => {
    const { call, sim, first } = await deployedWithShare();
    const message = expect.stringContaining('drops the network volume "share"');
    expect(first).toMatchObject({ outcome: "failed", message });
    expect(await call("deploy", SHOP)).toMatchObject({ outcome: "refused", message });
    expect(await call("control", { ...SHOP, action: "restart" })).toMatchObject({
      outcome: "refused",
      message,
    });
    expect(sim.state.deployments).toHaveLength(1);
  });

  test("is deployed by the call that the refusal offers, once its file is fixed", async () => {
    const { call, apply, files } = await deployedWithShare();
    files[git_repository] = SOUND;
    const [{ tool, args }] = (await call("deploy", SHOP)).next;
    expect((await apply(await call(tool, args))).outcome).toBe("ok");
    expect((await call("deploy", SHOP)).outcome).toBe("ok");
  });
});
