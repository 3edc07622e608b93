import { beforeAll, expect, test } from "vitest";
import { openStack } from "../support/stack.ts";
import { DOCKER_SOCKET } from "./addresses.ts";
import { SITE } from "./images/recipes.ts";
import { docker } from "./programs.ts";

const IMAGE = `${SITE}:2.0`;
const LIMITS = ["--memory=8m", "--memory-swap=8m"];

const start = (name, ...command) =>
  docker("run", "--detach", "--network=none", `--name=${name}`, ...LIMITS, IMAGE, ...command);
const open = () => openStack({ box: { provider: "docker", url: `unix://${DOCKER_SOCKET}` } });

beforeAll(() => docker("pull", IMAGE));

// The engine misses some of the kills that come right after a start, or learns of them late.
test("each of 20 kills for memory is named as one", async () => {
  const { call } = open();
  const names = Array.from({ length: 20 }, (_, index) => `greedy-${index}`);
  await Promise.all(names.map((name) => start(name, "dd", "if=/dev/zero", "of=/dev/null", "bs=100M")));
  await docker("wait", ...names);
  for (const target of names)
    expect((await call("get", { target })).message).toMatch(
      /was killed(, probably)? for running out of memory \(exit code 137; its limit is 8 MiB\)/,
    );
});

test.each([
  ["stop", "--time=0"],
  ["kill", "--signal=KILL"],
])("a container that `docker %s` has killed is not said to lack memory", async (command, option) => {
  await start(command, "sleep", "600");
  await docker(command, option, command);
  await docker("wait", command);
  expect(await open().call("get", { target: command })).toMatchObject({
    message: `${command} exited with code 137.`,
    data: { oom_killed: false },
  });
});
