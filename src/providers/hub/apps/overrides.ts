import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import { callTo } from "../../../provider-api/call.ts";
import { defineRead } from "../../../provider-api/operation.ts";
import { KIND, readApp } from "../api/apps.ts";
import { toolRoute } from "../api/call.ts";
import {
  maskedComposeFile,
  maskedEnvFile,
  overrideFiles,
  readOverrides,
  variablesIn,
} from "../api/overrides.ts";
import { isIgnored } from "../api/records.ts";
import { defineRecordWrite } from "../record-write.ts";
import { appArgs } from "./lifecycle.ts";

const AT_NEXT_START = "The app uses this from its next start or restart.";
const HOST_ACCESS_DANGER = "An override can run any image with any access to the host.";
const IGNORE_WARNING =
  "The Hub remembers the package number, which most apps never raise. Later releases then stay ignored too, until hub.unignore_app_version; lists show them as ignored_update.";

const getUserConfig = defineRead({
  ...toolRoute("get_user_config"),
  summary: "Get the Compose and env overrides of a Hub app, with values masked",
  args: appArgs,
  async run(context, { appUrn }) {
    await readApp(context, appUrn);
    const { dockerCompose, appEnv, isEnabled } = await readOverrides(context, appUrn);
    return {
      dockerCompose: maskedComposeFile(context, dockerCompose),
      appEnv: maskedEnvFile(context, appEnv),
      isEnabled,
    };
  },
});

const fileText = z.string().meta({ secret: true, script: true }).nullish();

/** Names the removed and changed variables, because the diff masks every value. */
function effectsOnVariables(before: string, after: string): string[] {
  const [was, is] = [variablesIn(before), variablesIn(after)];
  const removed = [...was.keys()].filter((name) => !is.has(name));
  const changed = [...was.keys()].filter((name) => is.has(name) && is.get(name) !== was.get(name));
  return [
    ...(removed.length > 0 ? [`Removes ${removed.join(", ")}, since appEnv is the whole file.`] : []),
    ...(changed.length > 0 ? [`Replaces the value of ${changed.join(", ")}.`] : []),
  ];
}

const updateUserConfig = defineRecordWrite({
  tool: "update_user_config",
  summary: "Replace the Compose override or the env override of a Hub app",
  keywords: "docker-compose volume mount extra variables",
  effect: "destructive",
  args: appArgs.extend({
    dockerCompose: fileText.describe("The whole file. Left out it stays, and null empties it"),
    appEnv: fileText.describe("The whole file, as KEY=value lines. Left out it stays, and null empties it"),
  }),
  noun: "override config",
  record: overrideFiles,
  read: (context, { appUrn }) => readOverrides(context, appUrn),
  plan(before, { appUrn, ...given }, context) {
    const masks = { dockerCompose: maskedComposeFile, appEnv: maskedEnvFile };
    const names = (["dockerCompose", "appEnv"] as const).filter((name) => given[name] !== undefined);
    if (names.length === 0) throw new Problem("invalid_arguments", 'Pass "dockerCompose", "appEnv" or both.');
    // The Hub overwrites both files.
    const after = { dockerCompose: before.dockerCompose, appEnv: before.appEnv };
    for (const name of names) after[name] = given[name] ?? "";
    return {
      title: `replace ${names.join(" and ")} in the overrides of ${appUrn}`,
      target: context.ref(KIND, appUrn),
      after,
      request: { appUrn, ...after },
      diff: names.map((field) => ({
        field,
        before: masks[field](context, before[field]),
        after: masks[field](context, after[field]),
      })),
      dangers: [HOST_ACCESS_DANGER, ...effectsOnVariables(before.appEnv, after.appEnv)],
      warnings: [
        before.isEnabled
          ? AT_NEXT_START
          : "The app's overrides are off. hub.enable_user_config turns them on.",
      ],
    };
  },
  inverse: ({ dockerCompose, appEnv }, { appUrn }) => [
    callTo("hub.update_user_config", { appUrn, dockerCompose, appEnv }),
  ],
});

function overrideSwitch(verb: "enable" | "disable", summary: string) {
  const isEnabled = verb === "enable";
  return defineRecordWrite({
    tool: `${verb}_user_config`,
    summary,
    effect: "write",
    args: appArgs,
    noun: "override setting",
    record: z.object({ isEnabled: z.boolean().nullish() }),
    read: async (context, { appUrn }) => ({
      isEnabled: (await readApp(context, appUrn)).app.userConfigEnabled,
    }),
    // Turning overrides on or off has the same effect on the app as writing or emptying the files.
    async plan(_, { appUrn }, context) {
      const { dockerCompose, appEnv } = await readOverrides(context, appUrn);
      const danger = isEnabled
        ? HOST_ACCESS_DANGER
        : "The app loses the mounts, variables and limits that its overrides give it.";
      return {
        title: `${verb} the overrides of ${appUrn}`,
        target: context.ref(KIND, appUrn),
        after: { isEnabled },
        dangers: `${dockerCompose}${appEnv}`.trim() === "" ? [] : [danger],
        warnings: [AT_NEXT_START],
      };
    },
    inverse: (_, args) => [callTo(`hub.${isEnabled ? "disable" : "enable"}_user_config`, args)],
  });
}

function releaseSwitch(verb: "ignore" | "unignore", summary: string) {
  const ignored = verb === "ignore";
  return defineRecordWrite({
    tool: `${verb}_app_version`,
    summary,
    keywords: "skip pin update",
    effect: "write",
    args: appArgs,
    noun: "ignored release setting",
    record: z.object({ ignored: z.boolean() }),
    read: async (context, { appUrn }) => ({ ignored: isIgnored(await readApp(context, appUrn)) }),
    plan: (_, { appUrn }, context) => ({
      title: `${verb} the latest release of ${appUrn}`,
      target: context.ref(KIND, appUrn),
      after: { ignored },
      warnings: ignored ? [IGNORE_WARNING] : [],
    }),
    inverse: (_, args) => [callTo(`hub.${ignored ? "unignore" : "ignore"}_app_version`, args)],
  });
}

export const overrideOperations = [
  getUserConfig,
  updateUserConfig,
  overrideSwitch("enable", "Make a Hub app use its Compose and env overrides"),
  overrideSwitch("disable", "Make a Hub app ignore its Compose and env overrides"),
  releaseSwitch("ignore", "Leave a Hub app's latest release out of updates of all apps"),
  releaseSwitch("unignore", "Offer a Hub app's ignored release again"),
];
