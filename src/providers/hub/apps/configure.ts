import * as z from "zod";
import type { JsonObject } from "../../../core/result.ts";
import { callTo } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineWrite } from "../../../provider-api/operation.ts";
import { jsonObject } from "../../../provider-api/stored.ts";
import type { Check, Sent } from "../../../provider-api/write.ts";
import type { IsEqual } from "../../../provider-kit/compare.ts";
import { describeDrift, judgeReadBack, toCheck } from "../../../provider-kit/read-back.ts";
import { readApp, readIdleApp } from "../api/apps.ts";
import { callWrite, toolRoute } from "../api/call.ts";
import { fieldsOf, ONE_TIME_KEYS } from "../api/form.ts";
import { jobReceipt, jobState } from "./background-job.ts";
import { allowUndeclared, asArgument, editForm, formArgument, isSameValue } from "./form-edit.ts";
import { appArgs, powerCall, prepareJob } from "./lifecycle.ts";
import { checkWitnessedJob, readContainersBefore } from "./witnessed-job.ts";

const stored = {
  // `FormEdit` explains `form`, `before` and `after`.
  state: jobState.extend({
    form: jsonObject,
    before: jsonObject,
    after: jsonObject,
    /** The changed keys that the app declares as secret. */
    secretKeys: z.array(z.string()).optional(),
    /** The whole earlier form. Only older releases wrote this key. */
    stored: jsonObject.optional(),
  }),
  /** `saved` is set once the form has been read back as requested. */
  receipt: jobReceipt.extend({ saved: z.boolean().optional() }),
};
type State = z.output<typeof stored.state>;
type Receipt = z.output<typeof stored.receipt>;

const isEqual: IsEqual = (actual, expected, name) =>
  ONE_TIME_KEYS.includes(name) || isSameValue(actual, expected);

async function readForm(context: Context, urn: string): Promise<JsonObject> {
  const { app } = await readApp(context, urn);
  return { enableAuth: app.enableAuth, customDomain: app.customDomain, ...app.config };
}

async function check(context: Context, sent: Sent<JsonObject, State, Receipt>): Promise<Check<Receipt>> {
  const { urn, name, former, form, before, after } = sent.state;
  if (sent.delivery === "unneeded") {
    return { status: "confirmed", message: `The form of ${name} was already as requested.` };
  }
  if (!sent.receipt?.saved) {
    const readBack = judgeReadBack(await readForm(context, urn), {
      before,
      wanted: { ...form, ...after },
      isEqual,
    });
    if (readBack.status !== "confirmed") return toCheck(`form of ${name}`, readBack, sent.delivery);
  }
  const saved = `Saved ${Object.keys(after).join(", ")}.`;
  if (former !== "running") {
    return {
      status: "confirmed",
      message: `${saved} ${name} is ${former}, and uses the new values from its next start.`,
    };
  }
  const receipt: Receipt = { ...sent.receipt, saved: true };
  const restart = await checkWitnessedJob(context, { ...sent, receipt });
  return { ...restart, message: `${saved} ${restart.message}` };
}

export const updateAppConfig = defineWrite({
  ...toolRoute("update_app_config"),
  summary: "Change settings or variables of a Hub app, keeping the rest. A running app restarts",
  keywords: "reconfigure form port domain expose env password login",
  effect: "write",
  args: appArgs.extend({
    form: formArgument.describe(
      "Only what changes: settings, and the app's fields by env_variable. Null removes",
    ),
    allowUndeclared,
  }),
  stored,
  async prepare(context, { appUrn, form: given, allowUndeclared }) {
    const record = await readIdleApp(context, appUrn);
    const { form, before, after, ...edit } = editForm(context, record, given, allowUndeclared);
    const { state, ...plan } = prepareJob(context, record, "restart");
    const names = Object.keys(edit.diff.length > 0 ? after : given).join(", ");
    const fields = fieldsOf(record.info);
    const secretKeys = Object.keys(before).filter((name) => fields.get(name)?.secret);
    const { containers } = plan.interrupts ? await readContainersBefore(context, appUrn) : {};
    return {
      ...plan,
      ...edit,
      title: `change ${names || "nothing"} of ${state.name}${plan.interrupts ? ", which restarts it" : ""}`,
      unchanged: edit.diff.length === 0,
      state: { ...state, form, before, after, secretKeys, containers },
    };
  },
  // The reply's request id is not that of the restart, so it is not kept.
  async send(context, { appUrn }, { form }) {
    await callWrite(context, "update_app_config", { appUrn, form });
    return {};
  },
  check,
  replaces: ({ before, secretKeys = [] }) => secretKeys.map((name) => ["secret", String(before[name] ?? "")]),
  undo: {
    calls({ state: { urn, former, before }, receipt }) {
      if (Object.keys(before).length === 0) return [];
      const wentDown =
        former === "running" && (receipt?.resting?.status === "stopped" || receipt?.containers?.fault);
      const restore = callTo("hub.update_app_config", {
        appUrn: urn,
        form: asArgument(before),
        allowUndeclared: true,
      });
      return wentDown ? [restore, powerCall("start", urn)] : [restore];
    },
    drift: async (context, { state: { urn, name, after } }) =>
      describeDrift(`form of ${name}`, await readForm(context, urn), after, isEqual),
  },
});
