import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import { isOverdue } from "../../../provider-kit/deadline.ts";
import { JOB_TIMEOUT } from "../api/watch.ts";
import { action } from "../builders/action.ts";
import { read } from "../builders/read.ts";
import { optionalText } from "../builders/request.ts";
import { findRow } from "../builders/resource-type.ts";
import { update } from "../builders/update.ts";
import { dangerOnChange, serverSettingsType } from "./rows.ts";
import {
  assessProxySwitch,
  listHostedResources,
  PROXY_SWITCH,
  proxyType,
  withoutSameProxy,
} from "./servers.ts";

const since = "4.3.0";

const proxy = serverSettingsType("proxy", "GET /servers/{uuid}/proxy", {
  proxy_type: { ...dangerOnChange(PROXY_SWITCH), read: (row) => proxyType(row.proxy_type) },
  configuration: { base64: true },
});

const restartProxy = action(proxy, {
  id: "restart_server_proxy",
  summary: "Restart or start a server's proxy, and wait until it runs",
  keywords: "traefik caddy reload bad gateway 502 503 all sites down",
  route: "POST /servers/{uuid}/proxy/restart",
  since,
  danger: "Every site on the server is down until the proxy is back.",
  // The proxy's status before the restart.
  memo: z.object({ status: z.string().nullish() }),
  async plan(context, row, args) {
    if ((proxyType(row.proxy_type) ?? "none") === "none") {
      throw new Problem(
        "conflict",
        `"${row.name}" runs no proxy. Choose one with coolify.update_server_proxy.`,
      );
    }
    const { refs } = await listHostedResources(context, args);
    return {
      title: "restart %",
      affects: refs,
      interrupts: true,
      memo: { status: optionalText(row.status) },
    };
  },
  async check(context, { state: { name, args, memo }, receipt, sentAt }) {
    const status = (await findRow(context, proxy, args))?.status ?? "unknown";
    const overdue = isOverdue(context, sentAt, JOB_TIMEOUT);
    const data = { status };
    if (status !== "running") {
      if (overdue) {
        const message = `The ${name} is ${status}. Check its configuration, and that ports 80 and 443 are free.`;
        return { status: "failed", message, data };
      }
      const seen = status === memo.status ? undefined : { sawDown: true };
      return { status: "pending", message: `The ${name} is ${status}.`, data, receipt: seen };
    }
    if (memo.status !== "running" || receipt?.sawDown) {
      return { status: "confirmed", message: `The ${name} runs again.`, data };
    }
    const message = `The ${name} is running, as it was before, which does not prove a restart.`;
    return { status: overdue ? "unavailable" : "pending", message, data };
  },
});

export const proxyOperations = [
  read({
    id: "get_server_proxy",
    summary: "Get the type, status and fallback redirect of a server's proxy",
    keywords: "traefik caddy reverse",
    route: "GET /servers/{uuid}/proxy",
    since,
  }),
  update(proxy, {
    id: "update_server_proxy",
    summary: "Switch a server's proxy type, or set where requests for unknown domains are redirected",
    keywords: "traefik caddy nginx catch-all default labels",
    route: "PATCH /servers/{uuid}/proxy",
    since,
    resolve: withoutSameProxy,
    assess: assessProxySwitch,
  }),
  update(proxy, {
    id: "set_server_proxy_configuration",
    summary: "Replace the compose file that runs a server's proxy",
    keywords: "traefik caddy yaml entrypoint dns challenge wildcard certificate resolver",
    route: "PUT /servers/{uuid}/proxy/configuration",
    since,
    danger: "A compose file can take over the host, and a wrong one takes every site on it down.",
    afterwards: "It takes effect with coolify.restart_server_proxy.",
  }),
  restartProxy,
];
