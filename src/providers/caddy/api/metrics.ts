import type { Context } from "../../../provider-api/context.ts";

export interface Sample {
  name: string;
  /** The labels in Prometheus's text format, such as `upstream="app:3000"`. */
  labels: string;
  value: number;
}

export async function readMetrics({ http }: Context): Promise<Sample[]> {
  const { text } = await http.send({ method: "GET", path: "/metrics", headers: { accept: "text/plain" } });
  return [...text.matchAll(/^([\w:]+)(?:\{(.*)\})? (\S+)/gm)].map(([, name = "", labels = "", value]) => ({
    name,
    labels,
    value: Number(value),
  }));
}
