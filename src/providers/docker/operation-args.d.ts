// Generated from the operations' schemas by `npm run reference`. Do not edit.
export {};

declare module "../../provider-api/call.ts" {
  interface OperationArgs {
    "docker.get_container": { container: string };
    "docker.get_container_logs": { container: string; lines?: number };
    "docker.list_containers": Record<string, never>;
  }
}
