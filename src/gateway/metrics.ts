import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import type { EndedCall } from "../engine/runtime/call-scope.ts";
import type { Engine } from "../engine/runtime/engine.ts";
import type { Store } from "../store/store.ts";

/** Prometheus metrics. No label contains caller input or a connection's name. */
export class Metrics {
  readonly registry = new Registry();
  private readonly registers = [this.registry];
  private readonly responses = new Counter({
    name: "stackhand_http_responses_total",
    help: "HTTP responses, by status",
    labelNames: ["status"],
    registers: this.registers,
  });
  private readonly calls = new Counter({
    name: "stackhand_calls_total",
    help: "Tool calls, by tool and outcome",
    labelNames: ["tool", "outcome"],
    registers: this.registers,
  });
  private readonly durations = new Histogram({
    name: "stackhand_call_duration_seconds",
    help: "How long tool calls took, waiting included",
    labelNames: ["tool"],
    buckets: [0.01, 0.05, 0.25, 1, 5, 20, 60],
    registers: this.registers,
  });

  constructor(
    engine: Engine,
    store: Store,
    private readonly toolNames: string[],
  ) {
    collectDefaultMetrics({ register: this.registry });
    this.gauge(
      "stackhand_running_changes",
      "Changes that this process is sending or watching",
      () => engine.runs.size,
    );
    this.gauge(
      "stackhand_lost_audit_entries",
      "Audit entries dropped while the store was down",
      () => store.audit.lost,
    );
  }

  countResponse(status: number): void {
    this.responses.inc({ status });
  }

  countCall({ tool: name, outcome, ms }: EndedCall): void {
    const tool = this.toolNames.includes(name) ? name : "unknown";
    this.calls.inc({ tool, outcome });
    this.durations.observe({ tool }, ms / 1000);
  }

  private gauge(name: string, help: string, read: () => number): void {
    const gauge: Gauge = new Gauge({
      name,
      help,
      registers: this.registers,
      collect: () => gauge.set(read()),
    });
  }
}
