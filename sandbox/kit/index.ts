export type { RecordedRequest, Reply, SimRequest } from "./exchange.ts";
export { type FaultProxyOptions, startFaultProxy } from "./fault-proxy.ts";
export type { Fault, Injection } from "./faults.ts";
export { type ServerOptions, type Simulator, startServer } from "./server.ts";
