import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineWrite } from "../../../provider-api/operation.ts";
import type { Check, Sent } from "../../../provider-api/write.ts";
import { readApp, readIdleApp } from "../api/apps.ts";
import { route, tell } from "../api/call.ts";
import { fieldsOf, INSTRUCTIONS } from "../api/form.ts";
import { type BackgroundJob, judgeCourse, type Watch } from "./background-job.ts";
import {
  allowUndeclared,
  asArgument,
  editForm,
  type FormEdit,
  formArgument,
  isSameValue,
} from "./form-edit.ts";
import { appArgs, planCourse, power } from "./lifecycle.ts";

type State = BackgroundJob &
  Pick<FormEdit, "form" | "before" | "after"> & {
    /** The changed keys that the app declares as secret. */
    secretKeys?: string[];
  };
/** `saved` once the form was read back as asked. */
type Receipt = Watch & { saved?: boolean };

/** The keys that the app's form does not have as given. */
async function differing(context: Context, urn: string): Promise<(values: JsonObject) => string[]> {
  const { app } = await readApp(context, urn);
  const stored: JsonObject = { enableAuth: app.enableAuth, customDomain: app.customDomain, ...app.config };
  return (values) =>
    Object.keys(values).filter(
      (name) => !INSTRUCTIONS.includes(name) && !isSameValue(stored[name], values[name]),
    );
}

async function check(context: Context, sent: Sent<JsonObject, State, Receipt>): Promise<Check<Receipt>> {
  const { urn, name, former, form, before, after } = sent.state;
  if (sent.delivery === "unneeded")
    return { status: "confirmed", message: `The form of ${name} was already so.` };

  if (!sent.receipt?.saved) {
    const notAs = await differing(context, urn);
    const wrong = notAs({ ...form, ...after });
    if (wrong.length > 0 && notAs(before).length === 0) {
      return { status: "untouched", message: `The form of ${name} is as it was.` };
    }
    if (wrong.length > 0) return { status: "mismatch", message: `Not as asked: ${wrong.join(", ")}.` };
  }
  const saved = `Saved ${Object.keys(after).join(", ")}.`;
  if (former !== "running") {
    return {
      status: "confirmed",
      message: `${saved} ${name} is ${former}, and uses it from its next start.`,
    };
  }
  const receipt: Receipt = { ...sent.receipt, saved: true };
  const restart = await judgeCourse(context, { ...sent, receipt });
  return { ...restart, message: `${saved} ${restart.message}` };
}

export const updateAppConfig = defineWrite({
  ...route("update_app_config"),
  summary: "Change settings or variables of a Hub app, keeping the rest. A running app restarts",
  keywords: "reconfigure form port domain expose env password login",
  effect: "write",
  args: appArgs.extend({
    form: formArgument.describe(
      "Only what changes: settings, and the app's fields by env_variable. Null removes",
    ),
    allowUndeclared,
  }),
  async prepare(context, { appUrn, form: given, allowUndeclared }) {
    const record = await readIdleApp(context, appUrn);
    const { form, before, after, ...edit } = editForm(context, record, given, allowUndeclared);
    const { state, ...plan } = planCourse(context, record, "restart");
    const names = Object.keys(edit.diff.length > 0 ? after : given).join(", ");
    const fields = fieldsOf(record.info);
    const secretKeys = Object.keys(before).filter((name) => fields.get(name)?.secret);
    return {
      ...plan,
      ...edit,
      title: `change ${names || "nothing"} of ${state.name}${plan.interrupts ? ", which restarts it" : ""}`,
      unchanged: edit.diff.length === 0,
      state: { ...state, form, before, after, secretKeys },
    };
  },
  // The request id in the reply is not the restart's.
  async send(context, { appUrn }, { form }): Promise<Receipt> {
    await tell(context, "update_app_config", { appUrn, form });
    return {};
  },
  check,
  replaces: ({ before, secretKeys = [] }: State) =>
    secretKeys.map((name) => ["secret", String(before[name] ?? "")]),
  undo: {
    calls({ state: { urn, former, before }, receipt }) {
      if (Object.keys(before).length === 0) return [];
      const wentDown = former === "running" && receipt?.resting?.status === "stopped";
      const restore = {
        operation: "hub.update_app_config",
        args: { appUrn: urn, form: asArgument(before), allowUndeclared: true },
      };
      return wentDown ? [restore, power("start", urn)] : [restore];
    },
    async drift(context, { state: { urn, after } }) {
      const changed = (await differing(context, urn))(after);
      return changed.length > 0 ? `${changed.join(", ")} changed since.` : undefined;
    },
  },
});
