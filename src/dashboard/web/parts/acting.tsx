import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { BATCH } from "../../../core/batch.ts";
import { counted } from "../../../core/counted.ts";
import { isJsonObject, type NextCall } from "../../../core/result.ts";
import { label } from "../format.ts";
import { hrefOf } from "../route.ts";

/** Opens the dialog that shows a call's result, or its plan. */
export const CallContext = createContext<(call: NextCall) => void>(() => {});

export function isCall(value: unknown): value is NextCall {
  return isJsonObject(value) && typeof value.tool === "string" && isJsonObject(value.args);
}

export function nameOfCall({ tool, args }: NextCall): string {
  const { action, operation } = args;
  const calls = operation === BATCH && isJsonObject(args.args) ? args.args.calls : undefined;
  if (Array.isArray(calls)) return `Batch of ${counted(calls.length, "action")}`;
  if (typeof action === "string") return label(action);
  return label(typeof operation === "string" ? operation.replace(/^.*\./, "") : tool);
}

/** The page that already shows this call's result, if any. */
function pageFor({ tool, args: { target, change, source } }: NextCall): string | undefined {
  // Link to the plan instead of applying it, so that a person always sees it first.
  if (tool === "apply" || (tool === "changes" && change)) return hrefOf("change", String(change));
  if (typeof target !== "string" || !target.includes("/")) return undefined;
  if (tool === "logs" && source === undefined) return hrefOf("resource", target, "logs");
  return tool === "get" ? hrefOf("resource", target) : undefined;
}

export function CallButton({ call, primary }: { call: NextCall; primary?: boolean }) {
  const act = useContext(CallContext);
  const href = pageFor(call);
  if (href) {
    return (
      <a class="button" href={href}>
        {call.tool === "logs" ? "Logs" : "Open"}
      </a>
    );
  }
  return (
    <button type="button" class={primary ? "primary" : undefined} onClick={() => act(call)}>
      {nameOfCall(call)}
    </button>
  );
}
